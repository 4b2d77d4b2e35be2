#include <heed/autograd/fused.h>
#include <heed/autograd/ops.h>
#include <heed/nn/layer_norm.h>

namespace heed::nn {

LayerNorm::LayerNorm(const Builder& at, int64_t width, double epsilon, NormKind kind)
    : Module(at),
      kind_(kind),
      weight_(kind != NormKind::none ? at.parameter("weight", {width}, {.mean = 1}) : Tensor()),
      bias_(kind == NormKind::layer ? at.parameter("bias", {width}, {.mean = 0}) : Tensor()),
      epsilon_(epsilon) {}

Tensor LayerNorm::forward(const Tensor& x) const {
  if (kind_ == NormKind::none) return x;
  if (kind_ == NormKind::rms) {
    return fused(kernel::RmsNorm{x, weight_, epsilon_},
                 [&] { return x / sqrt(mean(square(x), -1, Axis::keep) + epsilon_) * weight_; });
  }
  return fused(kernel::LayerNorm{x, weight_, bias_, epsilon_}, [&] {
    const Tensor centered = x - mean(x, -1, Axis::keep);
    const Tensor deviation = sqrt(mean(square(centered), -1, Axis::keep) + epsilon_);
    const Tensor scaled = centered / deviation * weight_;
    return bias_ ? scaled + bias_ : scaled;
  });
}

Tensor HeadNorm::operator()(const Tensor& x) const {
  if (kind_ == NormKind::none) return x;
  const InModule scope(path());
  return reshape(forward(reshape(x, {x.shape(0), x.shape(1) / weight_.size(), weight_.size()})), x.shape());
}

}  // namespace heed::nn
