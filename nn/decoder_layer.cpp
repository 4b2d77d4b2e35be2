#include <heed/nn/decoder_layer.h>

namespace heed::nn {

// A position in the source and one in the target have no distance between them.
static BlockConfig without_angles(BlockConfig config) {
  config.angles = {};
  return config;
}

DecoderLayer::DecoderLayer(const Builder& at, const BlockConfig& config)
    : Module(at),
      most_kept_tokens_(config.most_kept_tokens),
      attend_(at / "attend", config),
      attention_(at / "attention", config),
      consult_(at / "consult", config),
      cross_attention_(at / "cross_attention", without_angles(config)),
      transform_(at / "transform", config),
      feed_forward_(at / "feed_forward", config) {}

// Each token looks back at what has been written, then at the whole source, then thinks on its own.
Tensor DecoderLayer::forward(Tensor x, const Sequences& sequences, const Memory& memory, Cache* cache,
                             const Tensor& bias) const {
  if (sequences.tokens() > most_kept_tokens_ && grad_enabled()) return recomputing(x, sequences, memory, bias);
  const PackedRows rows(sequences);  // tells dropout whose rows x holds: [tokens, width]
  KeyValueCache* own = cache ? &cache->own : nullptr;
  KeyValueCache* source = cache ? &cache->memory : nullptr;
  x = attend_(x, [&](const Tensor& h) { return attention_(h, sequences, Mask::causal, own, bias); });
  x = consult_(
      x, [&](const Tensor& h) { return cross_attention_(h, memory.readers, memory.vectors, memory.sources, source); });
  return transform_(x, [&](const Tensor& h) { return feed_forward_(h); });
}

}  // namespace heed::nn
