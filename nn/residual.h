#pragma once

#include <heed/nn/block_config.h>
#include <heed/nn/dropout.h>
#include <heed/nn/layer_norm.h>

namespace heed::nn {

// Adds a sublayer's output to its input, so that the gradient has a straight way down through the whole stack.
class Residual : public Module<Residual> {
 public:
  using Sublayer = std::function<Tensor(const Tensor&)>;

  Residual(const Builder& at, const BlockConfig& config, bool with_dropout = true);
  Tensor forward(const Tensor& x, const Sublayer& sublayer) const;

 private:
  friend class TransformerLayer;
  Tensor add(const Tensor& x, const Tensor& update) const;
  Tensor sublayer_input(const Tensor& x) const { return placement_ == Norm::pre ? norm_(x) : x; }

  Norm placement_;
  LayerNorm norm_;
  Dropout dropout_;
};

}  // namespace heed::nn
