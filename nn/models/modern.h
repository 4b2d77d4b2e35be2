// Each family as it is built today: the same blocks, with the options that learn faster. The sizes stay as they are.
// In all three the feed-forward layers are gated by SiLU (SwiGLU), and each sublayer starts by adding nothing.
#pragma once

#include <heed/nn/models/bert.h>
#include <heed/nn/models/gpt2.h>
#include <heed/nn/models/t5.h>

namespace heed::nn {

Gpt2Config modern(Gpt2Config config);  // a Llama: rotary positions, RMSNorm, no biases
BertConfig modern(BertConfig config);  // a ModernBERT: rotary positions, pre-norm, no biases, no segments
T5Config modern(T5Config config);      // a gated T5, which has RMSNorm and no biases already, and keeps its buckets

}  // namespace heed::nn
