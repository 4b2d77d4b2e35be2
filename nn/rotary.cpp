#include <heed/autograd/error.h>
#include <heed/autograd/fused.h>
#include <heed/autograd/ops.h>
#include <heed/nn/attention.h>
#include <heed/nn/rotary.h>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace heed::nn {

Tensor rotary_speeds(int64_t head_size, double base) {
  return exp(arange(head_size / 2, DType::f64) * 2 / static_cast<double>(head_size) * -std::log(base));
}

Tensor scaled_speeds(const Tensor& speeds, const RotaryScaling& scaling) {
  if (scaling.factor == 1) return speeds;
  const Tensor turns = speeds * (static_cast<double>(scaling.first_context) / (2 * std::numbers::pi));
  const Tensor fast = minimum(maximum((turns - scaling.slow_turns) / (scaling.fast_turns - scaling.slow_turns), 0), 1);
  return speeds * (fast + (1 - fast) / scaling.factor);
}

Angles::Angles(int64_t context, int64_t head_size, double base, DType dtype, const RotaryScaling& scaling) {
  if (head_size < 2 || head_size % 2 != 0) {
    fail("rotary positions turn pairs of numbers, but a head has {}; make the width a multiple of twice the heads",
         head_size);
  }
  if (!(base > 0)) fail("expected the base of rotary positions to be above 0, got {}", base);
  const Tensor angles =
      unsqueeze(arange(context, DType::f64), 1) * scaled_speeds(rotary_speeds(head_size, base), scaling);
  cosines = cast(cos(angles), dtype);
  sines = cast(sin(angles), dtype);
}

RotaryPositions::RotaryPositions(const Builder& at, Angles angles) : Module(at), angles_(std::move(angles)) {}

Tensor RotaryPositions::forward(const Tensor& x, const std::vector<int32_t>& positions) const {
  if (!angles_.cosines) return x;
  if (const int64_t context = angles_.cosines.shape(0); !positions.empty() && std::ranges::max(positions) >= context)
    fail("rotary positions: {} tokens do not fit in its context of {}", std::ranges::max(positions) + 1, context);
  const kernel::Rotary kernel{x, angles_.cosines, angles_.sines, tensor(positions)};
  kernel.check();

  return fused(kernel, [&] {
    const int64_t half = angles_.cosines.shape(1), heads = x.shape(1) / (2 * half);
    const auto for_both_halves = [&](const Tensor& table) {
      const Tensor rows = lookup(table, kernel.positions);
      return concat({rows, rows}, 1);  // [tokens, head size]
    };
    const Sequences all({x.shape(0)});  // each token turns alone, whichever text it is in
    // The i-th numbers of a head's two halves make a point (a, b) in a plane, which turns about the origin.
    const Tensor points = split_heads(x, all, heads);  // [1, heads, tokens, head size]
    const Tensor a = slice(points, -1, 0, half), b = slice(points, -1, half, 2 * half);
    const Tensor quarter_turned = concat({-b, a}, -1);
    const Tensor along = points * for_both_halves(angles_.cosines);
    const Tensor across = quarter_turned * for_both_halves(angles_.sines);
    return merge_heads(along + across, all);  // (a cos - b sin, b cos + a sin)
  });
}

}  // namespace heed::nn
