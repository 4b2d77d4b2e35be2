#pragma once

#include <heed/nn/module.h>

namespace heed::nn {

// `layer` gives each token's vector mean 0 and variance 1, then a learned scale and shift. `unshifted`, as in
// ModernBERT, learns no shift. `rms`, as in T5 and Llama, only divides it by its root mean square, and scales.
enum class NormKind { layer, unshifted, rms, none };

class LayerNorm : public Module<LayerNorm> {
 public:
  LayerNorm(const Builder& at, int64_t width, double epsilon = 1e-5, NormKind kind = NormKind::layer);
  Tensor forward(const Tensor& x) const;  // [..., width]

 private:
  friend class HeadNorm;
  NormKind kind_;
  Tensor weight_, bias_;
  double epsilon_;
};

// One norm for each of the heads that lie side by side in x: [tokens, heads * head size].
class HeadNorm : public LayerNorm {
 public:
  using LayerNorm::LayerNorm;
  Tensor operator()(const Tensor& x) const;
};

}  // namespace heed::nn
