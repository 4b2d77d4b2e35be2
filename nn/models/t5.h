#pragma once

#include <heed/nn/decoder_layer.h>
#include <heed/nn/embedding.h>
#include <heed/nn/positions.h>
#include <heed/nn/tokens.h>
#include <heed/nn/transformer_layer.h>

namespace heed::nn {

struct T5Config {
  int64_t vocabulary = 0;
  int64_t context = 128;  // the longest text that it is meant for; with relative positions, longer ones run too
  int64_t layers = 3;     // in each half
  int64_t heads = 4;
  int64_t width = 128;
  int64_t hidden = 0;  // of the feed-forward layers; 0 means 4 * width
  double dropout = 0.1;
  Norm norm = Norm::pre;
  Positions positions = Positions::relative;
  Activation activation = Activation::relu;
  double norm_epsilon = 1e-6;
  int64_t buckets = 32;     // of relative positions
  int64_t farthest = 128;   // distance that they tell apart
  int32_t start_token = 0;  // the decoder's first input
  int32_t end_token = 1;
};

// An encoder-decoder: one half reads the whole source, and the other writes the target, a token at a time.
class T5 : public Module<T5> {
 public:
  // Targets that are being written, all equally far. They start as one for each source.
  class Writing {
   public:
    // Goes on with these of them, in this order. One may be named twice, or not at all; but those of one source must
    // stand together, and the sources keep their order.
    void keep(const std::vector<int32_t>& targets);

   private:
    friend class T5;
    Memory memory_;
    std::vector<DecoderLayer::Cache> caches_;
  };

  explicit T5(const T5Config& config, const Builder& at = Builder());

  Tensor encode(const Tokens& source) const;  // [source tokens, width]

  // `written` is the target, shifted right behind the start token. Gives the next token's logits at each of its places.
  Tensor forward(const Tokens& source, const Tokens& written) const;
  Tensor loss(const Tokens& source, const Tokens& written, const Tensor& targets) const;

  // Takes the latest token of each target, at first the start token, and gives [targets, vocabulary].
  Writing start_writing(const Tokens& source) const;
  Tensor next_logits(const Tensor& latest, Writing& writing) const;

  const T5Config& config() const { return config_; }

 private:
  template <typename Layer>
  struct Half {
    Half(const Builder& at, const T5Config& config, bool bidirectional);

    PositionEmbedding positions;
    std::optional<RelativePositions> distances;  // one table serves all layers
    Dropout dropout;
    std::vector<Layer> layers;
    LayerNorm final_norm;
  };

  Tensor decode(const Tokens& written, const Memory& memory, std::vector<DecoderLayer::Cache>* caches = nullptr) const;

  T5Config config_;
  Embedding tokens_;
  Half<TransformerLayer> encoder_;
  Half<DecoderLayer> decoder_;
};

}  // namespace heed::nn
