#include <heed/autograd/error.h>
#include <heed/autograd/fused.h>
#include <heed/autograd/ops.h>
#include <heed/nn/detail/config_checks.h>
#include <heed/nn/rotary.h>

#include <cmath>

namespace heed::nn {

Angles::Angles(int64_t context, int64_t head_size, double base, DType dtype) {
  if (head_size < 2 || head_size % 2 != 0) {
    fail("rotary positions turn pairs of numbers, but a head has {}; make the width a multiple of twice the heads",
         head_size);
  }
  if (!(base > 0)) fail("expected the base of rotary positions to be above 0, got {}", base);
  const Tensor speeds = exp(arange(head_size / 2, DType::f64) * 2 / static_cast<double>(head_size) * -std::log(base));
  const Tensor angles = reshape(arange(context, DType::f64), {context, 1, 1}) * speeds;
  cosines = cast(cos(angles), dtype);
  sines = cast(sin(angles), dtype);
}

RotaryPositions::RotaryPositions(const Builder& at, Angles angles) : Module(at), angles_(std::move(angles)) {}

Tensor RotaryPositions::forward(const Tensor& x, const std::vector<int32_t>& places) const {
  if (!angles_.cosines) return x;
  detail::check_fits("rotary positions", detail::length_to_reach(places), angles_.cosines.shape(0));
  const shortcut::Rotary kernel{x, angles_.cosines, angles_.sines, tensor(places)};
  kernel.check();

  return fused(kernel, [&] {
    const int64_t half = angles_.cosines.shape(-1);
    const Tensor heads = reshape(x, {x.shape(0), x.shape(1) / (2 * half), 2 * half});  // [tokens, heads, head size]
    // The i-th numbers of a head's two halves make a point (a, b) in a plane, which turns about the origin.
    const Tensor a = slice(heads, -1, 0, half), b = slice(heads, -1, half, 2 * half);
    const Tensor cosine = lookup(angles_.cosines, kernel.places), sine = lookup(angles_.sines, kernel.places);
    const Tensor a_cos = a * cosine, b_sin = b * sine, turned_a = a_cos - b_sin;
    const Tensor a_sin = a * sine, b_cos = b * cosine, turned_b = a_sin + b_cos;
    return reshape(concat({turned_a, turned_b}, -1), x.shape());
  });
}

}  // namespace heed::nn
