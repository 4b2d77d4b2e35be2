#include <heed/autograd/ops.h>
#include <heed/nn/positions.h>

#include <cmath>

namespace heed::nn {

Tensor sinusoids(int64_t count, int64_t width, DType dtype) {
  const int64_t pairs = (width + 1) / 2;
  const Tensor frequencies = exp(arange(pairs, DType::f64) * 2 / static_cast<double>(width) * -std::log(10000.0));
  const Tensor angles = unsqueeze(arange(count, DType::f64), 1) * frequencies;  // [count, pairs]
  const Tensor waves = reshape(stack({sin(angles), cos(angles)}, 2), {count, 2 * pairs});
  return cast(slice(waves, 1, 0, width), dtype);
}

PositionEmbedding::PositionEmbedding(const Builder& at, Positions kind, int64_t context, int64_t width, double init_std)
    : Module(at), kind_(kind) {
  if (kind == Positions::learned) table_ = at.parameter("weight", {context, width}, {.std = init_std});
  if (kind == Positions::sinusoidal) table_ = sinusoids(context, width, at.dtype());
}

Tensor PositionEmbedding::forward(const Tensor& x, const Tensor& places) const {
  if (kind_ == Positions::none) return x;
  if (kind_ == Positions::learned) return x + lookup(table_, places);
  // The waves have size 1 and would drown the tokens' small vectors, so those are scaled up first.
  return x * std::sqrt(x.shape(-1)) + lookup(table_, places);
}

}  // namespace heed::nn
