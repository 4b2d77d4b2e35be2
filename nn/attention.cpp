#include <heed/autograd/error.h>
#include <heed/autograd/fused.h>
#include <heed/autograd/ops.h>
#include <heed/nn/attention.h>
#include <heed/nn/tokens.h>

#include <cmath>

namespace heed::nn {

// q is what each token is looking for, k what it offers, and v what it hands over if it is chosen.
Tensor scaled_dot_product_attention(const Tensor& q, const Tensor& k, const Tensor& v, const Tensor& visible,
                                    const AttentionOptions& options) {
  // A dot product of n terms grows as sqrt(n). Unscaled, softmax would choose one key and pass on little gradient.
  const double scale = options.scale.value_or(1 / std::sqrt(q.shape(-1)));
  Tensor scores = matmul(q, transpose(k)) * scale;  // [batch, heads, queries, keys]
  if (options.bias) scores = scores + options.bias;
  scores = where(visible, scores, -INFINITY);
  const Tensor weights = dropout(softmax(scores), options.dropout);  // each query's shares of the keys
  return matmul(weights, v);
}

// Each head gets its own part of the projection, which was made from the token's whole vector.
Tensor split_heads(const Tensor& x, const Sequences& sequences, int64_t heads) {
  const Tensor padded = pad(x, sequences);  // texts packed end to end, [tokens, width], become [batch, time, width]
  return transpose(reshape(padded, {padded.shape(0), padded.shape(1), heads, x.shape(-1) / heads}), 1, 2);
}

Tensor merge_heads(const Tensor& x, const Sequences& sequences) {
  return reshape(pack(transpose(x, 1, 2), sequences), {sequences.tokens(), x.shape(1) * x.shape(3)});
}

// [batch, 1, 1, 1]
static Tensor lengths_of(const Sequences& sequences) {
  std::vector<int32_t> lengths(sequences.count());
  for (int64_t i = 0; i < sequences.count(); ++i) lengths[i] = static_cast<int32_t>(sequences.length(i));
  return tensor(lengths, {sequences.count(), 1, 1, 1});
}

Tensor attention_mask(const Sequences& queries, const Sequences& keys, Mask mask, int64_t window) {
  Tensor query = unsqueeze(arange(queries.longest()), 1);
  const Tensor key = arange(keys.longest());
  Tensor visible = logical_and(query < lengths_of(queries), key < lengths_of(keys));  // not padding
  if (mask == Mask::causal) {
    query = query + (lengths_of(keys) - lengths_of(queries));  // 0, but in generation, which keeps earlier keys
    visible = logical_and(visible, key <= query);
  }
  return window == 0 ? visible : logical_and(visible, abs(query - key) < window);
}

// Grouped-query attention: each head of keys or values serves several neighbouring heads of queries.
static Tensor shared_heads(const Tensor& x, const Sequences& sequences, const AttentionOptions& options) {
  const int64_t heads = options.heads, fewer = options.key_heads;
  if (fewer == 0 || fewer == heads) return split_heads(x, sequences, heads);
  const int64_t batch = sequences.count(), time = sequences.longest(), size = x.shape(-1) / fewer;
  const Tensor own = unsqueeze(split_heads(x, sequences, fewer), 2);
  return reshape(broadcast_to(own, {batch, fewer, heads / fewer, time, size}), {batch, heads, time, size});
}

// Training runs `tiled`, one kernel with the same result. `step` and `explain` run the formula in the braces.
Tensor attention(const Tensor& query, const Tensor& key, const Tensor& value, const Sequences& queries,
                 const Sequences& keys, const AttentionOptions& options) {
  if (keys.shared_start() > 0) return attention_after_shared_start(query, key, value, keys, options);
  const auto& [heads, mask, given_scale, dropout, bias, key_heads, window] = options;
  const double scale = given_scale.value_or(1 / std::sqrt(static_cast<double>(query.shape(-1)) / heads));
  const bool causal = mask == Mask::causal;
  const kernel::Attention tiled{query, key,    value,   queries, keys,      heads,
                                scale, causal, dropout, bias,    key_heads, window};
  tiled.check();
  return fused(tiled, [&] {
    const Tensor q = split_heads(query, queries, options.heads);
    const Tensor k = shared_heads(key, keys, options);
    const Tensor v = shared_heads(value, keys, options);
    const Tensor visible = attention_mask(queries, keys, options.mask, options.window);
    return merge_heads(scaled_dot_product_attention(q, k, v, visible, options), queries);
  });
}

// Of all heads side by side. Usually they share out the model's width.
static int64_t heads_width(const BlockConfig& config) {
  if (config.heads < 1 || (config.head_size < 1 && config.width % config.heads != 0)) {
    fail("a width of {} does not divide into {} heads; make the width a multiple of the heads", config.width,
         config.heads);
  }
  return config.heads * config.head_width();
}

static Linear projection(const Builder& at, const BlockConfig& config, int64_t out, double init_std) {
  return {at,
          config.width,
          out,
          {.bias = config.bias || config.query_key_value_bias, .init_std = init_std, .feeds_product = true}};
}

static HeadNorm head_norm(const Builder& at, const BlockConfig& config) {
  return {at, config.head_width(), config.norm_epsilon, config.norms_heads ? NormKind::rms : NormKind::none};
}

MultiHeadAttention::MultiHeadAttention(const Builder& at, const BlockConfig& config)
    : Module(at),
      config_(config),
      query_(projection(at / "query", config, heads_width(config), config.query_init_std)),
      key_(projection(at / "key", config, config.key_width(), config.init_std)),
      value_(projection(at / "value", config, config.key_width(), config.init_std)),
      output_(at / "output", heads_width(config), config.width,
              {.bias = config.bias, .init_std = config.output_init_std}),
      query_norm_(head_norm(at / "query_norm", config)),
      key_norm_(head_norm(at / "key_norm", config)),
      query_rotary_(at / "query_rotary", config.angles),
      key_rotary_(at / "key_rotary", config.angles),
      dropout_(at / "dropout", config.attention_dropout.value_or(config.dropout)) {}

Tensor MultiHeadAttention::forward(const Tensor& x, Mask mask) const {
  return reshape(forward(reshape(x, {-1, x.shape(-1)}), sequences_of(x), mask), x.shape());
}

Tensor MultiHeadAttention::forward(const Tensor& x, const Sequences& sequences, Mask mask, KeyValueCache* cache,
                                   const Tensor& bias) const {
  if (cache) return cached(x, sequences, options(mask, bias), *cache);
  Tensor q = query_(x), k = key_(x), v = value_(x);
  q = query_rotary_(query_norm_(q), sequences.positions());  // in BERT and GPT-2, these two lines change nothing
  k = key_rotary_(key_norm_(k), sequences.positions());
  return output_(attention(q, k, v, sequences, sequences, options(mask, bias)));
}

// Cross-attention: the target's tokens ask, and the encoder's output, `memory`, answers.
Tensor MultiHeadAttention::forward(const Tensor& x, const Sequences& sequences, const Tensor& memory,
                                   const Sequences& sources, KeyValueCache* cache) const {
  if (cache) return cached(x, sequences, memory, sources, *cache);
  const Tensor q = query_rotary_(query_norm_(query_(x)), sequences.positions());
  const Tensor k = key_rotary_(key_norm_(key_(memory)), sources.positions()), v = value_(memory);
  return output_(attention(q, k, v, sequences, sources, options(Mask::bidirectional)));
}

AttentionOptions MultiHeadAttention::options(Mask mask, const Tensor& bias) const {
  return {.heads = config_.heads,
          .mask = mask,
          .scale = config_.score_scale,
          .dropout = dropout_.rate(),
          .bias = bias,
          .key_heads = config_.key_heads,
          .window = config_.window};
}

}  // namespace heed::nn
