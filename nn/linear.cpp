#include <heed/autograd/fused.h>
#include <heed/autograd/ops.h>
#include <heed/nn/linear.h>

namespace heed::nn {

Linear::Linear(const Builder& at, int64_t in, int64_t out, const LinearOptions& options)
    : Module(at),
      weight_(at.parameter("weight", {out, in}, {.std = options.init_std})),
      bias_(options.bias ? at.parameter("bias", {out}, {.mean = 0}) : Tensor()),
      activation_(options.activation),
      feeds_product_(options.feeds_product) {
  if (at.lora().rank > 0) adapter_.emplace(at.with_lora({}) / "adapter", in, out, at.lora());
}

Tensor Linear::forward(const Tensor& x) const {
  const kernel::Adapter factors = adapter_ ? adapter_->factors() : kernel::Adapter();
  return fused(kernel::Linear{x, weight_, bias_, activation_, feeds_product_, factors}, [&] {
    Tensor product = matmul(x, transpose(weight_));
    if (adapter_) product = product + (*adapter_)(x);
    return activate(bias_ ? product + bias_ : product, activation_);
  });
}

}  // namespace heed::nn
