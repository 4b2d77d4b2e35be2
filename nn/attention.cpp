#include <heed/autograd/error.h>
#include <heed/autograd/fused.h>
#include <heed/autograd/ops.h>
#include <heed/nn/attention.h>
#include <heed/nn/batch_layout.h>

#include <cmath>

namespace heed::nn {

namespace {

// [tokens, width] to [batch, heads, time, head size]
Tensor split_heads(const Tensor& x, const Sequences& sequences, int64_t heads) {
  const Shape shape{sequences.count(), sequences.longest(), heads, x.shape(-1) / heads};
  return transpose(reshape(pad(x, sequences), shape), 1, 2);
}

// [batch, heads, time, head size] to [tokens, width]
Tensor merge_heads(const Tensor& x, const Sequences& sequences) {
  return reshape(pack(transpose(x, 1, 2), sequences), {sequences.tokens(), x.shape(1) * x.shape(3)});
}

// [batch, 1, 1, 1]
Tensor lengths_of(const Sequences& sequences) {
  std::vector<int32_t> lengths(sequences.count());
  for (int64_t i = 0; i < sequences.count(); ++i) lengths[i] = static_cast<int32_t>(sequences.length(i));
  return tensor(lengths, {sequences.count(), 1, 1, 1});
}

}  // namespace

Tensor attention(const Tensor& query, const Tensor& key, const Tensor& value, const Sequences& queries,
                 const Sequences& keys, const AttentionOptions& options) {
  const int64_t heads = options.heads;
  // A dot product of n terms grows as sqrt(n). Unscaled, softmax would pick one key and pass on little gradient.
  const double scale = options.scale.value_or(1 / std::sqrt(static_cast<double>(query.shape(-1)) / heads));
  const shortcut::Attention kernel{
      query, key, value, queries, keys, heads, scale, options.mask == Mask::causal, options.dropout, options.bias};
  kernel.check();

  return fused(kernel, [&] {
    const Tensor q = split_heads(query, queries, heads);  // what each token is looking for
    const Tensor k = split_heads(key, keys, heads);       // what each token offers
    const Tensor v = split_heads(value, keys, heads);     // what it hands over if it is chosen

    Tensor scores = matmul(q, transpose(k)) * scale;  // [batch, heads, queries, keys]
    if (options.bias) scores = scores + options.bias;
    scores = where(attention_mask(queries, keys, options.mask), scores, -INFINITY);
    const Tensor weights = dropout(softmax(scores), options.dropout);  // each query's shares of the keys
    return merge_heads(matmul(weights, v), queries);
  });
}

Tensor attention_mask(const Sequences& queries, const Sequences& keys, Mask mask) {
  const Tensor query = unsqueeze(arange(queries.longest()), 1), key = arange(keys.longest());
  Tensor not_padding = logical_and(query < lengths_of(queries), key < lengths_of(keys));
  if (mask == Mask::bidirectional) return not_padding;
  const Tensor cached = lengths_of(keys) - lengths_of(queries);  // the keys from before the first query
  return logical_and(not_padding, key <= cached + query);
}

MultiHeadAttention::MultiHeadAttention(const Builder& at, const BlockConfig& config)
    : Module(at),
      heads_(config.heads),
      query_(at / "query", config.width, config.width, {.init_std = config.init_std}),
      key_(at / "key", config.width, config.width, {.init_std = config.init_std}),
      value_(at / "value", config.width, config.width, {.init_std = config.init_std}),
      output_(at / "output", config.width, config.width, {.init_std = config.output_init_std}),
      dropout_(at / "dropout", config.attention_dropout) {
  if (heads_ < 1 || config.width % heads_ != 0) {
    fail("a width of {} does not divide into {} heads; make the width a multiple of the heads", config.width, heads_);
  }
}

Tensor MultiHeadAttention::forward(const Tensor& x, const Sequences& sequences, Mask mask, KeyValueCache* cache) const {
  const Tensor q = query_(x), k = key_(x), v = value_(x);
  if (!cache) return output_(attention(q, k, v, sequences, sequences, options(mask)));

  if (sequences.count() != 1) fail("{}: a cache holds one sequence, got {}", path(), sequences.count());
  cache->append(k, v);
  const Sequences so_far = Sequences::uniform(1, cache->length());
  return output_(attention(q, cache->keys(), cache->values(), sequences, so_far, options(mask)));
}

Tensor MultiHeadAttention::forward(const Tensor& x, Mask mask) const {
  return reshape(forward(reshape(x, {-1, x.shape(-1)}), sequences_of_vectors(x), mask), x.shape());
}

Tensor MultiHeadAttention::forward(const Tensor& x, const Sequences& sequences, const Tensor& memory,
                                   const Sequences& remembered) const {
  const Tensor q = query_(x), k = key_(memory), v = value_(memory);
  return output_(attention(q, k, v, sequences, remembered, options(Mask::bidirectional)));
}

AttentionOptions MultiHeadAttention::options(Mask mask) const {
  return {.heads = heads_, .mask = mask, .dropout = dropout_.rate()};
}

}  // namespace heed::nn
