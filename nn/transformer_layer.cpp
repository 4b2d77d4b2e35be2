#include <heed/autograd/ops.h>
#include <heed/nn/detail/batch_layout.h>
#include <heed/nn/tokens.h>
#include <heed/nn/transformer_layer.h>

namespace heed::nn {

static BlockConfig around_attention(BlockConfig config) {
  if (!config.norms_attention) config.norm_kind = NormKind::none;
  return config;
}

TransformerLayer::TransformerLayer(const Builder& at, const BlockConfig& config)
    : Module(at),
      attend_(at / "attend", around_attention(config), config.drops_attention_output),
      attention_(at / "attention", config),
      transform_(at / "transform", config),
      feed_forward_(at / "feed_forward", config) {}

// Each token asks every token it may see for information, then thinks on its own. attend_ and transform_ are
// the Residual connections around these two steps.
Tensor TransformerLayer::forward(Tensor x, const Sequences& sequences, Mask mask, KeyValueCache* cache,
                                 const Tensor& bias) const {
  const PackedRows rows(sequences);  // tells dropout whose rows x holds: [tokens, width]
  x = attend_(x, [&](const Tensor& h) { return attention_(h, sequences, mask, cache, bias); });
  return transform_(x, [&](const Tensor& h) { return feed_forward_(h); });
}

Tensor TransformerLayer::forward(const Tensor& x, Mask mask) const {
  return reshape(forward(reshape(x, {-1, x.shape(-1)}), detail::sequences_of_vectors(x), mask), x.shape());
}

// The other tokens still offer their keys and values. They need no queries, and no feed-forward layer.
Tensor TransformerLayer::first_tokens(const Tensor& x, const Sequences& sequences) const {
  const InModule scope(path());
  const Sequences firsts = Sequences::uniform(sequences.count(), 1);
  const PackedRows rows(firsts);
  const Tensor everyone = attend_.sublayer_input(x);
  const Tensor first =
      attend_(first_rows(x, sequences), [&](const Tensor& h) { return attention_(h, firsts, everyone, sequences); });
  return transform_(first, [&](const Tensor& h) { return feed_forward_(h); });
}

}  // namespace heed::nn
