#pragma once

#include <heed/nn/attention.h>
#include <heed/nn/feed_forward.h>
#include <heed/nn/residual.h>

namespace heed::nn {

// What an encoder has made of the sources, for a decoder to consult.
struct Memory {
  Tensor vectors;  // [source tokens, width]
  Sequences sources;
  Sequences readers;  // the decoder's rows that belong to each source
};

// The layer of an encoder-decoder's second half: a TransformerLayer with cross-attention in the middle.
class DecoderLayer : public Module<DecoderLayer> {
 public:
  struct Cache {
    KeyValueCache own, memory;
  };

  DecoderLayer(const Builder& at, const BlockConfig& config);
  Tensor forward(Tensor x, const Sequences& sequences, const Memory& memory, Cache* cache = nullptr,
                 const Tensor& bias = {}) const;

 private:
  Tensor recomputing(const Tensor& x, const Sequences& sequences, const Memory& memory,
                     const Tensor& bias) const;  // in recomputing.cpp

  int64_t most_kept_tokens_;
  Residual attend_;
  MultiHeadAttention attention_;
  Residual consult_;
  MultiHeadAttention cross_attention_;
  Residual transform_;
  FeedForward feed_forward_;
};

}  // namespace heed::nn
