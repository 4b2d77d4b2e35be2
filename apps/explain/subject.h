// What `step` and `explain` look at: parameters, an input, and the loss that the two give.
#pragma once

#include <heed/autograd/tensor.h>
#include <heed/data/tokenizer.h>
#include <heed/nn/models/model.h>

#include <filesystem>
#include <functional>
#include <optional>

namespace heed::explain {

enum class SubjectKind {
  formula,
  gpt,
  masked_lm,
  unmasked,  // a masked-LM model, on a text with no mask
  classifier,
  tagger,
  encoder_decoder,
  multi_label,
  regressor,
  embedder
};

constexpr std::string_view name_of(SubjectKind kind) {
  constexpr std::string_view kNames[] = {"formula",    "gpt",     "masked_lm",       "unmasked",
                                         "classifier", "tagger",  "encoder_decoder", "multi_label",
                                         "regressor",  "embedder"};
  return kNames[static_cast<int>(kind)];
}

// Whether the loss of such a model is the cross-entropy of a softmax.
constexpr bool has_softmax(SubjectKind kind) { return kind < SubjectKind::multi_label; }

// One term of the loss: a row of the logits, and the class that should win there.
struct Question {
  int64_t token = 0;   // whose row it is: one of `written` if there are any, or else of `tokens`
  int32_t answer = 0;  // a token's id, or a label's
};

// A change to what an operation gives, made whenever a Trace computes the loss.
struct Edit {
  static constexpr int64_t kEvery = -1;  // of that name, in any module whose path ends as `module` does

  std::string module, op;
  int64_t earlier = 0;                         // how many of that name have run in the module before it
  std::function<Tensor(const Tensor&)> apply;  // one operation
};

struct Subject {
  SubjectKind kind = SubjectKind::formula;
  NamedTensors parameters = {};  // variables
  std::function<Tensor()> loss = {};
  // The same subject in f64, for finite differences. Its parameters have the same names, and any values.
  std::function<Subject()> in_f64 = {};

  // The rest is for showing it, and may be left empty.
  std::string text = {};                    // the input, as typed
  std::vector<std::string> tokens = {};     // of the input, as people read them
  std::vector<std::string> per_token = {};  // the parameters that have a row for each token, as a formula's input has
  std::vector<std::string> written = {};    // the second input: a decoder's, or an embedder's other text
  std::vector<Question> questions = {};     // one for each row of the logits
  bool answers_are_predicted = false;       // no target was given, so the model's own choice is taken
  std::function<std::string(int32_t)> class_name = {};  // of a column of the logits
  std::function<std::string(int32_t)> token_name = {};  // of a row of the embedding table
  std::function<NamedTensors(const NamedTensors&)> to_checkpoint_names = {};
  std::string wanted = {};  // the target of a loss with no softmax, for people
  std::vector<Edit> edits = {};
};

// Special tokens are parsed in both texts.
struct SubjectText {
  std::string text;  // for a classifier or an embedder, a tab parts the two texts of a pair
  // The masked words, a T5's target, a label, a tag for each word, labels with commas between them, a score or a
  // cosine. If it is not given, the model's own prediction; but a score of 0, and a cosine of 1 for a pair.
  std::optional<std::string> target = {};
  int64_t max_tokens = 512;  // a longer text or target is refused, as is one longer than the model's context
  nn::Pooling pooling = nn::Pooling::mean;  // of an embedder
};

// The loss is next-token for a GPT, at the masks for a masked-LM model (with none, at every word), over the target for
// an encoder-decoder, and against the labels for a classifier or a tagger. A model with no head is an embedder. Dropout
// is switched off. The subject shares the model's parameters.
Subject subject_of(const nn::Model& model, const data::Tokenizer& tokenizer, const SubjectText& example);

// Of the model in a folder.
Subject open_subject(const std::filesystem::path& folder, SubjectText example);

}  // namespace heed::explain
