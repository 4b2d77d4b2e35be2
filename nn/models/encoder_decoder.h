#pragma once

#include <heed/nn/decoder_layer.h>
#include <heed/nn/embedding.h>
#include <heed/nn/positions.h>
#include <heed/nn/tokens.h>
#include <heed/nn/transformer_layer.h>

namespace heed::nn {

enum class EncoderDecoderFamily { t5, bart };

// By default it describes a T5. as_bart() in bart.h makes it a BART.
struct EncoderDecoderConfig {
  int64_t vocabulary = 0;
  int64_t context = 128;  // the longest text that it is meant for; with relative positions, longer ones run too
  int64_t layers = 3;     // in each half, unless there are `decoder_layers`
  int64_t heads = 4;
  int64_t width = 128;
  int64_t hidden = 0;  // of the feed-forward layers; 0 means 4 * width, or about 8/3 if they are gated
  double dropout = 0.1;
  Norm norm = Norm::pre;
  Positions positions = Positions::relative;
  Activation activation = Activation::relu;
  double norm_epsilon = 1e-6;
  int64_t buckets = 32;     // of relative positions
  int64_t farthest = 128;   // distance that they tell apart
  int32_t start_token = 0;  // the decoder's first input
  int32_t end_token = 1;
  int64_t decoder_layers = 0;
  bool tied = true;  // the token table also gives the logits
  EncoderDecoderFamily family = EncoderDecoderFamily::t5;

  // Only a T5 has these.
  int64_t head_size = 0;      // 0 means width / heads
  bool gated = false;         // feed-forward layers
  bool scales_output = true;  // by 1 / sqrt(width), before the logits

  // Only a BART has these.
  bool scales_tokens = false;  // by sqrt(width)
  int32_t pad_token = -1;
  double attention_dropout = 0, hidden_dropout = 0, classifier_dropout = 0;
  std::vector<float> logits_bias = {};   // one for each token, or none; it is not trained
  std::vector<std::string> labels = {};  // of a classifier

  bool zero_outputs = false;  // the projections that write to the residual stream start at 0
};

namespace detail {
struct Design;
}

// One half reads the whole source, and the other writes the target, a token at a time.
class EncoderDecoder : public Module<EncoderDecoder> {
 public:
  // Targets that are being written, all equally far. They start as one for each source.
  class Writing {
   public:
    // Goes on with these of them, in this order. One may be named twice, or not at all; but those of one source must
    // stand together, and the sources keep their order.
    void keep(const std::vector<int32_t>& targets);

   private:
    friend class EncoderDecoder;
    Memory memory_;
    std::vector<DecoderLayer::Cache> caches_;
  };

  explicit EncoderDecoder(const EncoderDecoderConfig& config, const Builder& at = Builder());

  Tensor encode(const Tokens& source) const;  // [source tokens, width]

  // `written` is the target, shifted right behind the start token. Gives the next token's logits at each of its places.
  Tensor forward(const Tokens& source, const Tokens& written) const;
  Tensor loss(const Tokens& source, const Tokens& written, const Tensor& targets) const;
  Tensor read(const Tokens& source, const Tokens& written) const;  // what those logits are made from: [tokens, width]

  // Takes the latest token of each target, at first the start token, and gives [targets, vocabulary].
  Writing start_writing(const Tokens& source) const;
  Tensor next_logits(const Tensor& latest, Writing& writing) const;

  const EncoderDecoderConfig& config() const { return config_; }

 private:
  template <typename Layer>
  struct Half {
    Half(const Builder& at, const EncoderDecoderConfig& config, const detail::Design& design, bool is_encoder);

    Tensor enter(const Tensor& tokens, const Sequences& sequences, int64_t earlier) const;  // before the layers
    Tensor leave(const Tensor& x) const;                                                    // after them

    int64_t first_place;
    PositionEmbedding positions;
    std::optional<RelativePositions> distances;  // one table serves all layers
    std::optional<LayerNorm> embedding_norm;
    Dropout dropout;
    std::vector<Layer> layers;
    std::optional<LayerNorm> final_norm;
  };

  EncoderDecoder(const EncoderDecoderConfig& config, const detail::Design& design, const Builder& at);

  Tensor embed(const Tensor& ids) const;
  Tensor decode(const Tokens& written, const Memory& memory, std::vector<DecoderLayer::Cache>* caches = nullptr) const;
  const Embedding& output() const { return output_ ? *output_ : tokens_; }

  EncoderDecoderConfig config_;
  Embedding tokens_;
  Half<TransformerLayer> encoder_;
  Half<DecoderLayer> decoder_;
  std::optional<Embedding> output_;
  Tensor logits_bias_;
};

}  // namespace heed::nn
