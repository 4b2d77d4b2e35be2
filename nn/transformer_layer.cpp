#include <heed/autograd/ops.h>
#include <heed/nn/tokens.h>
#include <heed/nn/transformer_layer.h>

namespace heed::nn {

static BlockConfig around_attention(BlockConfig config) {
  if (!config.norms_attention) config.norm_kind = NormKind::none;
  return config;
}

TransformerLayer::TransformerLayer(const Builder& at, const BlockConfig& config)
    : Module(at),
      most_kept_tokens_(config.most_kept_tokens),
      attend_(at / "attend", around_attention(config), config.drops_attention_output),
      attention_(at / "attention", config),
      transform_(at / "transform", config),
      feed_forward_(at / "feed_forward", config) {}

Tensor TransformerLayer::forward(const Tensor& x, Mask mask) const {
  return reshape(forward(reshape(x, {-1, x.shape(-1)}), sequences_of(x), mask), x.shape());
}

// Each token asks every token it may see for information, then thinks on its own. attend_ and transform_ are
// the Residual connections around these two steps.
Tensor TransformerLayer::forward(Tensor x, const Sequences& sequences, Mask mask, KeyValueCache* cache,
                                 const Tensor& bias) const {
  if (sequences.tokens() > most_kept_tokens_ && grad_enabled()) return recomputing(x, sequences, mask, bias);
  const PackedRows rows(sequences);  // tells dropout whose rows x holds: [tokens, width]
  x = attend_(x, [&](const Tensor& h) { return attention_(h, sequences, mask, cache, bias); });
  return transform_(x, [&](const Tensor& h) { return feed_forward_(h); });
}

}  // namespace heed::nn
