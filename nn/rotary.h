#pragma once

#include <heed/nn/module.h>

namespace heed::nn {

inline constexpr double kRotaryBase = 10000;

// From one position to the next, a head's i-th pair of numbers turns by base^(-2i / head size): the first pairs fast,
// the last ones slowly.
Tensor rotary_speeds(int64_t head_size, double base);

// How Llama 3 fits a longer context than it first learned. A pair that turns fewer than `slow_turns` times in that
// first context is slowed by `factor`, one that turns more than `fast_turns` times is left alone, and those between are
// mixed.
struct RotaryScaling {
  double factor = 1, slow_turns = 1, fast_turns = 4;
  int64_t first_context = 8192;
};
Tensor scaled_speeds(const Tensor& speeds, const RotaryScaling& scaling);

// Each position times each speed. One table serves all layers.
struct Angles {
  Angles() = default;  // none
  Angles(int64_t context, int64_t head_size, double base = kRotaryBase, DType dtype = DType::f32,
         const RotaryScaling& scaling = {});

  Tensor cosines, sines;  // [context, head size / 2]
};

// Tells attention how far apart two tokens are, by turning each query and key as far as its position says. The dot
// product of two turned vectors depends only on the difference of their angles, and so of their positions.
class RotaryPositions : public Module<RotaryPositions> {
 public:
  RotaryPositions(const Builder& at, Angles angles);  // with no angles, it leaves x as it is

  // x: [tokens, heads * head size]. Each token has a position in its sequence.
  Tensor forward(const Tensor& x, const std::vector<int32_t>& positions) const;

 private:
  Angles angles_;
};

}  // namespace heed::nn
