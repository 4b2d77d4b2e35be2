// BERT, from "Pre-training of Deep Bidirectional Transformers". Its options are in families/bert.cpp.
#include <heed/autograd/ops.h>
#include <heed/nn/models/bert.h>

namespace heed::nn {

Encoder::Encoder(const Builder& at, const Config& config)
    : Body(at, config),
      segments_(config.segments > 0 ? std::optional(Embedding(at / "segments", config.segments, config.width))
                                    : std::nullopt),
      positions_(make_positions(at / "positions")),
      distances_(config.adds_distances ? std::optional(RelativePositions(at / "distances", config.heads))
                                       : std::nullopt),
      embedding_norm_(make_norm(at / "embedding_norm", config.norms_embeddings)),
      dropout_(at / "dropout", config.dropout),
      layers_(make_layers<TransformerLayer>(at / "layers", config.layers)),
      // BERT's layers are post-norm: each ends with a norm already.
      final_norm_(make_norm(at / "final_norm", config.norm == Norm::pre)) {}

// A token starts as the sum of what it is, where it stands, and which text of a pair it belongs to.
Tensor Encoder::embed(const Tokens& text) const {
  const PackedRows rows(text.sequences);
  const Tensor positions = positions_of(text),
               which = text.segments ? text.segments : zeros(text.ids.shape(), DType::i32);

  Tensor x = positions_(tokens_(text), positions);  // [tokens, width]
  if (segments_) x = x + (*segments_)(which);
  x = embedding_norm_(x);
  return dropout_(text.nudge ? x + text.nudge : x);  // only --adversarial nudges
}

Tensor Encoder::read(const Tokens& text, const Tokens& /*written*/) const {
  const InModule scope(path());  // names these operations for `step`
  const int64_t length = text.sequences.longest();
  const Tensor bias = distances_ ? (*distances_)(length, length) : Tensor();  // only MPNet has one

  Tensor x = embed(text);
  for (const TransformerLayer& layer : layers_) x = layer(x, text.sequences, Mask::bidirectional, nullptr, bias);
  return final_norm_(x);
}

// Each text starts with [CLS], which is no word: attention fills its vector from all the others.
Tensor Encoder::summarize(const Tokens& text, const Tokens& written) const {
  if (mode() == Mode::fused && !distances_) return first_tokens(text);  // the same, for less work
  return first_rows(read(text, written), text.sequences);  // a classifier's head reads this: see nn/head.cpp
}

}  // namespace heed::nn
