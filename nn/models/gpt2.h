#pragma once

#include <heed/nn/embedding.h>
#include <heed/nn/positions.h>
#include <heed/nn/tokens.h>
#include <heed/nn/transformer_layer.h>

namespace heed::nn {

struct Gpt2Config {
  int64_t vocabulary = 0;
  int64_t context = 64;  // the most tokens that it can see at once
  int64_t layers = 4;
  int64_t heads = 4;
  int64_t width = 128;
  int64_t hidden = 0;  // of the feed-forward layers; 0 means 4 * width, or about 8/3 if they are gated
  double dropout = 0;
  Norm norm = Norm::pre;
  Positions positions = Positions::learned;
  Activation activation = Activation::gelu_tanh;
  double norm_epsilon = 1e-5;
  int32_t end_token = -1;                // ends a generated text; -1 if there is none
  bool tied = true;                      // the token table also gives the logits
  bool scales_scores = true;             // of attention, by 1 / sqrt(head size)
  bool scales_by_depth = false;          // and those of the n-th layer by 1 / n
  int32_t pad_token = -1;                // a classifier skips it at a text's end; a Llama does not learn it
  std::vector<std::string> labels = {};  // of a classifier

  // What modern() changes besides the above.
  NormKind norm_kind = NormKind::layer;
  bool gated = false;         // feed-forward layers
  bool bias = true;           // in the linear layers
  bool zero_outputs = false;  // the projections that write to the residual stream start at 0
  double rotary_base = kRotaryBase;

  bool is_llama() const {
    return norm == Norm::pre && positions == Positions::rotary && norm_kind == NormKind::rms && gated &&
           scales_scores && !scales_by_depth;
  }
};

// A decoder: at each place, it predicts the next token from the tokens so far.
class Gpt2 : public Module<Gpt2> {
 public:
  using Cache = std::vector<KeyValueCache>;  // one for each layer; it starts empty

  explicit Gpt2(const Gpt2Config& config, const Builder& at = Builder());

  // The next token's logits at each place: [tokens, vocabulary].
  Tensor forward(const Tokens& text) const;
  // The same for ids [batch, time], or [time].
  Tensor forward(const Tensor& ids) const;

  // The mean cross-entropy. targets[i] is the token after ids[i], or kNoTarget.
  Tensor loss(const Tokens& text, const Tensor& targets) const;
  Tensor loss(const Tensor& ids, const Tensor& targets) const;  // both [batch, time], or [time]

  // Reads ids [time] after those in the cache, and gives the logits of the one token to follow: [vocabulary].
  // For several texts at once, [batch, time] gives [batch, vocabulary].
  Tensor next_logits(const Tensor& ids, Cache& cache) const;
  Tensor next_logits(const Tokens& text, Cache& cache) const;  // of any lengths: a row for each that is not empty

  // A vector for each token, made from it and the tokens before it: [tokens, width].
  Tensor read(const Tokens& text, Cache* cache = nullptr) const;

  const Gpt2Config& config() const { return config_; }

 private:
  // Usually the token table serves twice: to read tokens, and to score each as the next one.
  const Embedding& output() const { return output_ ? *output_ : tokens_; }

  Gpt2Config config_;
  Embedding tokens_;
  PositionEmbedding positions_;
  Dropout dropout_;
  std::vector<TransformerLayer> layers_;
  std::optional<LayerNorm> final_norm_;
  std::optional<Embedding> output_;
};

// Gives each text a label. It reads the vector of the last token, the only one that has seen the whole text.
class Gpt2Classifier : public Module<Gpt2Classifier> {
 public:
  explicit Gpt2Classifier(const Gpt2Config& config, const Builder& at = Builder());

  Tensor forward(const Tokens& text) const;  // [texts, labels]

  const Gpt2Config& config() const { return body_.config(); }

 private:
  Gpt2 body_;
  Linear classifier_;
};

}  // namespace heed::nn
