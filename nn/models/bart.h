// BART is an encoder-decoder whose layers are BERT's.
#pragma once

#include <heed/nn/models/encoder_decoder.h>

namespace heed::nn {

// A BART as published, of the sizes in `config`:  EncoderDecoder(as_bart({.vocabulary = 1000, .layers = 2}))
EncoderDecoderConfig as_bart(EncoderDecoderConfig config);

// Gives each text a label. Both halves read the text, and the head reads the decoder's vector at its end token.
class BartClassifier : public Module<BartClassifier> {
 public:
  explicit BartClassifier(const EncoderDecoderConfig& config, const Builder& at = Builder());

  Tensor forward(const Tokens& text) const;  // [texts, labels]

  const EncoderDecoderConfig& config() const { return body_.config(); }

 private:
  EncoderDecoder body_;
  Dropout dropout_;
  Linear pooler_, classifier_;
};

}  // namespace heed::nn
