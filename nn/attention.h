#pragma once

#include <heed/autograd/sequences.h>
#include <heed/nn/block_config.h>
#include <heed/nn/dropout.h>
#include <heed/nn/key_value_cache.h>
#include <heed/nn/linear.h>

namespace heed::nn {

// Which tokens of its own sequence a token may look at: all, or only itself and those before it.
enum class Mask { bidirectional, causal };

struct AttentionOptions {
  int64_t heads = 1;
  Mask mask = Mask::bidirectional;
  std::optional<double> scale = {};  // of the scores; 1 / sqrt(head size) if not given
  double dropout = 0;                // of the attention weights
  Tensor bias = {};                  // added to the scores: [heads, longest query sequence, longest key sequence]
  int64_t key_heads = 0;             // fewer than `heads` if groups of those share their keys and values
  int64_t window = 0;                // a query sees only the keys that are nearer than this; 0 means all
};

// softmax(Q K^T / sqrt(head size)) V. All three are [batch, heads, time, head size], and `visible` is 1 where a query
// may see a key. A query that may see none gets zeros.
Tensor scaled_dot_product_attention(const Tensor& q, const Tensor& k, const Tensor& v, const Tensor& visible,
                                    const AttentionOptions& options = {});

// Texts differ in length, and padding them to [batch, time, width] wastes work. So models pack them end to end, as
// [tokens, width], with a Sequences that says which rows are which text. This is the same attention, on packed rows.
Tensor attention(const Tensor& query, const Tensor& key, const Tensor& value, const Sequences& queries,
                 const Sequences& keys, const AttentionOptions& options = {});

// Of texts with a shared start: each gets a copy of that start's keys and values. In shared_start.cpp.
Tensor attention_after_shared_start(const Tensor& query, const Tensor& key, const Tensor& value, const Sequences& texts,
                                    const AttentionOptions& options);

// 1 where a query may see a key: [batch, 1, longest query sequence, longest key sequence].
Tensor attention_mask(const Sequences& queries, const Sequences& keys, Mask mask, int64_t window = 0);

Tensor split_heads(const Tensor& x, const Sequences& sequences, int64_t heads);  // to [batch, heads, time, head size]
Tensor merge_heads(const Tensor& x, const Sequences& sequences);                 // and back

class MultiHeadAttention : public Module<MultiHeadAttention> {
 public:
  MultiHeadAttention(const Builder& at, const BlockConfig& config);

  // Self-attention. x: [batch, time, width], or [time, width].
  Tensor forward(const Tensor& x, Mask mask) const;
  // The same for packed rows. With a cache, x goes on from the sequences that the cache holds.
  Tensor forward(const Tensor& x, const Sequences& sequences, Mask mask, KeyValueCache* cache = nullptr,
                 const Tensor& bias = {}) const;
  // Cross-attention: the queries come from x, the keys and values from `memory`. A cache computes those once.
  Tensor forward(const Tensor& x, const Sequences& sequences, const Tensor& memory, const Sequences& sources,
                 KeyValueCache* cache = nullptr) const;

 private:
  AttentionOptions options(Mask mask, const Tensor& bias = {}) const;
  // In key_value_cache.cpp.
  Tensor cached(const Tensor& x, const Sequences& sequences, const AttentionOptions& how, KeyValueCache& cache) const;
  Tensor cached(const Tensor& x, const Sequences& sequences, const Tensor& memory, const Sequences& sources,
                KeyValueCache& cache) const;

  BlockConfig config_;
  Linear query_, key_, value_, output_;
  HeadNorm query_norm_, key_norm_;
  RotaryPositions query_rotary_, key_rotary_;
  Dropout dropout_;
};

}  // namespace heed::nn
