#pragma once

#include <heed/nn/block_config.h>
#include <heed/nn/dropout.h>
#include <heed/nn/linear.h>

namespace heed::nn {

// Two layers applied to each token alone: no token sees its neighbours here.
// A gated one, as in Flan-T5 and in Llama (SwiGLU), has a third, which says how much of each hidden number to let
// through.
class FeedForward : public Module<FeedForward> {
 public:
  FeedForward(const Builder& at, const BlockConfig& config);
  Tensor forward(const Tensor& x) const;  // [..., width]

 private:
  std::optional<Linear> gate_;
  Linear up_;
  Dropout dropout_;
  Linear down_;
};

}  // namespace heed::nn
