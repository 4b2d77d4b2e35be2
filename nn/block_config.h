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
  int64_t head_size = 0;  // 0 means width / heads
  int64_t key_heads = 0;  // fewer than `heads` if groups of those share their keys and values; 0 means as many
  int64_t window = 0;     // a token sees only those that are nearer than this; 0 means all
  int64_t hidden = 0;     // of the feed-forward layer; 0 means 4 * width, or about 8/3 if it is gated
  Activation activation = Activation::gelu_tanh;
  bool gated = false;  // see FeedForward
  Norm norm = Norm::pre;
  NormKind norm_kind = NormKind::layer;
  double norm_epsilon = 1e-5;
  bool bias = true;                        // in the linear layers
  bool query_key_value_bias = false;       // in those three even without `bias`, as in Qwen2
  bool norms_heads = false;                // RMSNorm on each head's queries and keys, as in Qwen3
  std::optional<double> score_scale = {};  // of attention's scores; 1 / sqrt(head size) if not given

  double dropout = 0;                            // of each sublayer's output
  std::optional<double> attention_dropout = {};  // of attention's weights, where that is not as `dropout`
  bool drops_attention_output = true;            // false exempts that sublayer from `dropout`, as DistilBERT does
  double hidden_dropout = 0;                     // within the feed-forward layer

  double init_std = 0.02;
  double output_init_std = init_std;       // of the two projections that write to the residual stream
  double down_init_std = output_init_std;  // of the feed-forward layer's one of those
  double query_init_std = init_std;

  Angles angles = {};           // of rotary positions, if self-attention has them
  bool norms_attention = true;  // false leaves that sublayer without a norm, as in ModernBERT's first layer

  // With more tokens than this, a layer keeps only its input for the backward pass, and runs again there.
  int64_t most_kept_tokens = INT64_MAX;

  int64_t head_width() const { return head_size > 0 ? head_size : width / std::max<int64_t>(heads, 1); }
  int64_t key_width() const { return (key_heads > 0 ? key_heads : heads) * head_width(); }
  // A gated layer has three matrices for a plain one's two, so it is two thirds as wide, in whole vectors of 32.
  int64_t hidden_width() const {
    return hidden > 0 ? hidden : gated ? std::max(width, 8 * width / 3 / 32 * 32) : 4 * width;
  }
};

}  // namespace heed::nn
