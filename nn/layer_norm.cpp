#include <heed/autograd/fused.h>
#include <heed/autograd/ops.h>
#include <heed/nn/layer_norm.h>

namespace heed::nn {

LayerNorm::LayerNorm(const Builder& at, int64_t width, double epsilon)
    : Module(at),
      weight_(at.parameter("weight", {width}, {.mean = 1})),
      bias_(at.parameter("bias", {width}, {.mean = 0})),
      epsilon_(epsilon) {}

Tensor LayerNorm::forward(const Tensor& x) const {
  return fused(shortcut::LayerNorm{x, weight_, bias_, epsilon_}, [&] {
    const Tensor centered = x - mean(x, -1, Axis::keep);
    const Tensor deviation = sqrt(mean(square(centered), -1, Axis::keep) + epsilon_);
    return centered / deviation * weight_ + bias_;
  });
}

}  // namespace heed::nn
