#pragma once

#include <heed/nn/module.h>

namespace heed::nn {

// Gives each token's vector mean 0 and variance 1, then a learned scale and shift.
class LayerNorm : public Module<LayerNorm> {
 public:
  LayerNorm(const Builder& at, int64_t width, double epsilon = 1e-5);
  Tensor forward(const Tensor& x) const;  // [..., width]

 private:
  Tensor weight_, bias_;
  double epsilon_;
};

}  // namespace heed::nn
