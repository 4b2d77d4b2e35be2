#include <heed/autograd/fused.h>
#include <heed/autograd/ops.h>
#include <heed/nn/residual.h>

namespace heed::nn {

Residual::Residual(const Builder& at, const BlockConfig& config, bool with_dropout)
    : Module(at),
      placement_(config.norm),
      norm_(at / "norm", config.width, config.norm_epsilon, config.norm_kind),
      dropout_(at / "dropout", with_dropout ? config.dropout : 0) {}

Tensor Residual::forward(const Tensor& x, const Sublayer& sublayer) const {
  if (placement_ == Norm::pre) return add(x, sublayer(norm_(x)));
  return norm_(add(x, sublayer(x)));
}

Tensor Residual::add(const Tensor& x, const Tensor& update) const {
  return fused(kernel::AddDropped{x, update, dropout_.rate()}, [&] { return x + dropout_(update); });
}

}  // namespace heed::nn
