// What a model in memory says about texts. Each function takes many at once, and no result depends on the others.
// heed::Pipeline opens a model by its name, and adds the checks and warnings of the command.
#pragma once

#include <heed/data/tokenizer.h>
#include <heed/nn/models/sentence_recipe.h>

namespace heed::train {

struct TextOrPair {
  TextOrPair(std::string first, std::string other = {}) : text(std::move(first)), second(std::move(other)) {}
  TextOrPair(const char* only) : text(only) {}

  std::string text, second;
};

// A regression has only the score.
struct Classified {
  std::string label;                     // the likeliest
  double probability;                    // of that label
  std::vector<double> probabilities;     // in the order of the model's labels
  bool truncated = false;                // the model read only the start
  std::vector<std::string> labels = {};  // where a text may have several: those above a half, the likeliest first
  double score = 0;
};

std::vector<Classified> classify(const nn::Model& model, const data::Tokenizer& tokenizer,
                                 const std::vector<TextOrPair>& inputs, const data::EncodeOptions& options = {});
// The same in two parts. The first hands on the logits of one batch at a time, since with many labels they would fill
// the memory, and says which inputs were truncated.
using UseLogits = std::function<void(const Tensor&)>;
std::vector<bool> for_each_logits(const nn::Model& model, const data::Tokenizer& tokenizer,
                                  const std::vector<TextOrPair>& inputs, const UseLogits& use,
                                  const data::EncodeOptions& options = {});
std::vector<Classified> read_logits(const nn::Config& classifier, const Tensor& logits);

struct Embedded {
  std::vector<float> vector;
  bool truncated = false;
};

std::vector<Embedded> embed(const nn::Model& model, const data::Tokenizer& tokenizer,
                            const std::vector<std::string>& texts, const data::EncodeOptions& options = {},
                            const nn::SentenceRecipe& recipe = {});

double cosine(const Embedded& first, const Embedded& second);

// The two below read a text that is longer than the context in windows that overlap.

struct Guess {
  std::string token;
  int32_t id;
  double probability;
};
using Guesses = std::vector<Guess>;  // for one mask, best first

// For each text, the `count` likeliest tokens at each of its masks, spelled "[MASK]" or "<mask>".
std::vector<std::vector<Guesses>> fill_masks(const nn::Model& model, const data::Tokenizer& tokenizer,
                                             const std::vector<std::string>& texts, int64_t count = 5);

struct TaggedSpan {
  std::string text, tag;
  data::Offsets offsets;
};

// Whether these tags mark entities among other words, as "B-PER" and "O" do, or say something of every word.
bool tags_are_entities(const std::vector<std::string>& tags);

// For each text, its entities; or each word with its tag, if the model's tags are not entities.
std::vector<std::vector<TaggedSpan>> tag(const nn::Model& model, const data::Tokenizer& tokenizer,
                                         const std::vector<std::string>& texts,
                                         const data::EncodeOptions& options = {});

}  // namespace heed::train
