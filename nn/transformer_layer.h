#pragma once

#include <heed/nn/attention.h>
#include <heed/nn/feed_forward.h>
#include <heed/nn/residual.h>

namespace heed::nn {

// Self-attention, then a feed-forward layer. The mask makes it an encoder's layer or a decoder's.
class TransformerLayer : public Module<TransformerLayer> {
 public:
  TransformerLayer(const Builder& at, const BlockConfig& config);

  Tensor forward(const Tensor& x, Mask mask) const;  // x: [batch, time, width], or [time, width]
  Tensor forward(Tensor x, const Sequences& sequences, Mask mask, KeyValueCache* cache = nullptr,
                 const Tensor& bias = {}) const;  // x: packed, [tokens, width]

 private:
  friend class Encoder;
  Tensor first_tokens(const Tensor& x, const Sequences& sequences) const;  // in models/first_tokens.cpp
  Tensor recomputing(const Tensor& x, const Sequences& sequences, Mask mask,
                     const Tensor& bias) const;  // in recomputing.cpp

  int64_t most_kept_tokens_;
  Residual attend_;
  MultiHeadAttention attention_;
  Residual transform_;
  FeedForward feed_forward_;
};

}  // namespace heed::nn
