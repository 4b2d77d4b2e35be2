// A body gives each token a vector, and a head turns vectors into answers.
#pragma once

#include <heed/nn/dropout.h>
#include <heed/nn/embedding.h>
#include <heed/nn/layer_norm.h>
#include <heed/nn/linear.h>

namespace heed::nn {

// An encoder sees the whole text at once. A decoder sees only what came before, and may consult an encoder.
enum class BodyKind { encoder, decoder, encoder_decoder };

enum class HeadKind { none, next_token, masked_token, classifier, tagger };

struct HeadTraits {
  const char* ending;        // of the architecture's name in `info`
  const char* title;         // for people
  const char* architecture;  // how the name of its class ends in `transformers`
  bool scores_tokens;        // it answers with tokens, or else with labels
  bool answers_per_text;     // or else at each token
  bool on_encoder, on_decoder;

  bool suits(BodyKind body) const { return body == BodyKind::encoder ? on_encoder : on_decoder; }
};

// In the order of HeadKind.
inline constexpr HeadTraits kHeads[] = {
    {"-body", "with no head", "Model", false, false, true, false},
    {"", "language model", "ForCausalLM", true, false, false, true},
    {"", "masked language model", "ForMaskedLM", true, false, true, false},
    {"-classifier", "classifier", "ForSequenceClassification", false, true, true, true},
    {"-tagger", "tagger", "ForTokenClassification", false, false, true, false},
};
inline const HeadTraits& traits_of(HeadKind head) { return kHeads[static_cast<int>(head)]; }

// The parts that a family gives a head. Each is named as it is stored, and one with no name is left out.
struct HeadLayout {
  std::string dense = {};  // a layer before the projection
  Activation activation = Activation::tanh;
  std::string norm = {};
  std::string projection = "classifier";            // to the labels, or the table that scores tokens
  std::string token_bias = {}, constant_bias = {};  // of the logits of tokens; the second is not trained
  bool dense_bias = true, label_bias = true;
  bool drops_input = false, drops_output = true;  // around `dense`, in a head with labels
  std::string architecture = {};                  // where it is not the family's class name and the head's ending
  bool prefixes_body = true;                      // the stored names of the body start with the family's prefix
};

struct Config;

class Head : public Module<Head> {
 public:
  // A head that answers with tokens scores them with the body's table, `tokens`, unless the two are not tied.
  Head(const Builder& at, const Config& config, const Embedding& tokens);

  Tensor forward(const Tensor& x) const;                      // logits: [rows, width] to [rows, tokens or labels]
  Tensor loss(const Tensor& x, const Tensor& targets) const;  // the mean cross-entropy of those
  Tensor transform(const Tensor& x) const;                    // what its last layer reads

 private:
  double divisor_ = 1;
  std::optional<Dropout> input_dropout_, dropout_;
  std::optional<Linear> dense_, labels_;
  std::optional<LayerNorm> norm_;
  std::optional<Embedding> table_;
  Tensor token_bias_;
};

}  // namespace heed::nn
