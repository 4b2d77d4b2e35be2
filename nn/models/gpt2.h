#pragma once

#include <heed/nn/embedding.h>
#include <heed/nn/positions.h>
#include <heed/nn/transformer_layer.h>

namespace heed::nn {

struct Gpt2Config {
  int64_t vocabulary = 0;
  int64_t context = 64;  // the most tokens that it can see at once
  int64_t layers = 4;
  int64_t heads = 4;
  int64_t width = 128;
  int64_t hidden = 0;  // of the feed-forward layers; 0 means 4 * width
  double dropout = 0;
  Norm norm = Norm::pre;
  Positions positions = Positions::learned;
  Activation activation = Activation::gelu_tanh;
  double norm_epsilon = 1e-5;
  int32_t end_token = -1;  // ends a generated text; -1 if there is none
};

// A decoder: at each place, it predicts the next token from the tokens so far.
class Gpt2 : public Module<Gpt2> {
 public:
  using Cache = std::vector<KeyValueCache>;  // one for each layer; it starts empty

  explicit Gpt2(const Gpt2Config& config, const Builder& at = Builder());

  // The next token's logits at each place: packed ids [tokens] give [tokens, vocabulary].
  Tensor forward(const Tensor& ids, const Sequences& sequences) const;
  // The same for ids [batch, time], or [time].
  Tensor forward(const Tensor& ids) const;

  // The mean cross-entropy. targets[i] is the token after ids[i], or kNoTarget.
  Tensor loss(const Tensor& ids, const Tensor& targets, const Sequences& sequences) const;
  Tensor loss(const Tensor& ids, const Tensor& targets) const;  // both [batch, time], or [time]

  // Reads ids [time] after those in the cache, and gives the logits of the one token to follow: [vocabulary].
  // For several texts at once, [batch, time] gives [batch, vocabulary].
  Tensor next_logits(const Tensor& ids, Cache& cache) const;

  const Gpt2Config& config() const { return config_; }

 private:
  Tensor read(const Tensor& ids, const Sequences& sequences, Cache* cache = nullptr) const;

  Gpt2Config config_;
  Embedding tokens_;
  PositionEmbedding positions_;
  Dropout dropout_;
  std::vector<TransformerLayer> layers_;
  std::optional<LayerNorm> final_norm_;
};

}  // namespace heed::nn
