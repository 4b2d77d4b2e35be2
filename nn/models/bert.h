#pragma once

#include <heed/nn/models/body.h>

namespace heed::nn {

// BERT's body: each token's vector is made from the whole text.
class Encoder final : public Body {
 public:
  Encoder(const Builder& at, const Config& config);

  Tensor read(const Tokens& text, const Tokens& written) const override;
  Tensor summarize(const Tokens& text, const Tokens& written) const override;

 private:
  Tensor embed(const Tokens& text) const;
  Tensor first_tokens(const Tokens& text) const;  // in first_tokens.cpp

  std::optional<Embedding> segments_;
  PositionEmbedding positions_;
  std::optional<RelativePositions> distances_;
  LayerNorm embedding_norm_;
  Dropout dropout_;
  std::vector<TransformerLayer> layers_;
  LayerNorm final_norm_;
};

}  // namespace heed::nn
