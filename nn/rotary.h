#pragma once

#include <heed/nn/module.h>

namespace heed::nn {

inline constexpr double kRotaryBase = 10000;

// From one position to the next, a head's i-th pair of numbers turns by base^(-2i / head size): the first pairs fast,
// the last ones slowly.
Tensor rotary_speeds(int64_t head_size, double base);

// Each position times each speed. One table serves all layers.
struct Angles {
  Angles() = default;  // none
  Angles(int64_t context, int64_t head_size, double base = kRotaryBase, DType dtype = DType::f32);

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
