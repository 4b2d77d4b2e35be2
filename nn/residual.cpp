#include <heed/autograd/ops.h>
#include <heed/nn/residual.h>

namespace heed::nn {

Residual::Residual(const Builder& at, const BlockConfig& config, bool with_dropout)
    : Module(at),
      placement_(config.norm),
      norm_(at / "norm", config.width, config.norm_epsilon, config.norm_kind),
      dropout_(at / "dropout", with_dropout ? config.dropout : 0) {}

Tensor Residual::forward(const Tensor& x, const Sublayer& sublayer) const {
  if (placement_ == Norm::pre) return x + dropout_(sublayer(norm_(x)));
  return norm_(x + dropout_(sublayer(x)));
}

}  // namespace heed::nn
