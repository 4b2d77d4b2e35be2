#pragma once

#include <heed/nn/module.h>

namespace heed::nn {

enum class Positions { none, sinusoidal, learned };

// Row p is sin(p f0), cos(p f0), sin(p f1), cos(p f1), ..., where fi = 10000^(-2i / width).
Tensor sinusoids(int64_t count, int64_t width, DType dtype = DType::f32);

// Attention alone cannot tell the order of its tokens, so each token's vector gets one for its place added.
class PositionEmbedding : public Module<PositionEmbedding> {
 public:
  PositionEmbedding(const Builder& at, Positions kind, int64_t context, int64_t width, double init_std = 0.02);
  Tensor forward(const Tensor& x, const Tensor& places) const;  // x: [..., width], places: [...]

 private:
  Positions kind_;
  Tensor table_;  // [context, width]
};

}  // namespace heed::nn
