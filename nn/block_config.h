#pragma once

#include <heed/autograd/ops/activations.h>
#include <heed/nn/layer_norm.h>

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
  NormKind norm_kind = NormKind::layer;
  double norm_epsilon = 1e-5;
  bool bias = true;          // in the linear layers
  bool scale_scores = true;  // by 1 / sqrt(head size)

  double dropout = 0;  // of each sublayer's output
  double attention_dropout = dropout;
  double hidden_dropout = 0;  // within the feed-forward layer

  double init_std = 0.02;
  double output_init_std = init_std;       // of the two projections that write to the residual stream
  double down_init_std = output_init_std;  // of the feed-forward layer's one of those
  double query_init_std = init_std;
};

}  // namespace heed::nn
