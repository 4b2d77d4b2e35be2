#pragma once

#include <heed/autograd/ops/activations.h>

namespace heed::nn {

// Where a residual connection normalises: the sublayer's input, as in GPT-2, or the sum, as in BERT.
enum class Norm { pre, post };

// What the parts of a Transformer layer have in common.
struct BlockConfig {
  int64_t width = 128;  // of each token's vector
  int64_t heads = 4;
  int64_t hidden = 4 * width;  // of the feed-forward layer
  Activation activation = Activation::gelu_tanh;
  Norm norm = Norm::pre;
  double norm_epsilon = 1e-5;
  double dropout = 0;  // of each sublayer's output
  double attention_dropout = dropout;
  double init_std = 0.02;
  double output_init_std = init_std;  // of the two projections that write to the residual stream
};

}  // namespace heed::nn
