#pragma once

#include <heed/autograd/ops/activations.h>
#include <heed/nn/layer_norm.h>
#include <heed/nn/rotary.h>

#include <algorithm>
#include <optional>

namespace heed::nn {

// Where a residual connection normalises: the sublayer's input, as in GPT-2, or the sum, as in BERT.
enum class Norm { pre, post };

// What the parts of a Transformer layer have in common.
struct BlockConfig {
  int64_t width = 128;  // of each token's vector
  int64_t heads = 4;
  int64_t head_size = 0;       // 0 means width / heads
  int64_t hidden = 4 * width;  // of the feed-forward layer
  Activation activation = Activation::gelu_tanh;
  bool gated = false;  // see FeedForward
  Norm norm = Norm::pre;
  NormKind norm_kind = NormKind::layer;
  double norm_epsilon = 1e-5;
  bool bias = true;                        // in the linear layers
  std::optional<double> score_scale = {};  // of attention's scores; 1 / sqrt(head size) if not given

  double dropout = 0;  // of each sublayer's output
  double attention_dropout = dropout;
  bool drops_attention_output = true;  // false exempts that sublayer from `dropout`, as DistilBERT does
  double hidden_dropout = 0;           // within the feed-forward layer

  double init_std = 0.02;
  double output_init_std = init_std;       // of the two projections that write to the residual stream
  double down_init_std = output_init_std;  // of the feed-forward layer's one of those
  double query_init_std = init_std;

  Angles angles = {};           // of rotary positions, if self-attention has them
  bool norms_attention = true;  // false leaves that sublayer without a norm, as in ModernBERT's first layer
};

// The width of the feed-forward layers of a model, whose configuration may leave it at 0. A gated layer has three
// matrices for a plain one's two, so it is two thirds as wide, rounded down to a size that the kernels like.
template <typename Config>
int64_t hidden_width(const Config& config) {
  if (config.hidden > 0) return config.hidden;
  return config.gated ? std::max(config.width, 8 * config.width / 3 / 32 * 32) : 4 * config.width;
}

}  // namespace heed::nn
