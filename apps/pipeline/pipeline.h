// Using a model, as the command does:
//
//   const heed::Pipeline model = heed::open("runs/reviews");
//   fmt::print("{}\n", model.classify("not bad at all").label);
#pragma once

#include <heed/apps/train/answers/writing.h>
#include <heed/apps/train/encoder_outputs.h>
#include <heed/apps/train/evaluation.h>
#include <heed/apps/train/observer.h>
#include <heed/data/chat.h>
#include <heed/data/hub.h>
#include <heed/data/table.h>

namespace heed {

using train::Classified, train::Embedded, train::Evaluation, train::Guesses, train::TaggedSpan, train::TextOrPair;
using train::cosine, train::WritingOptions;

// A result, with what the command would warn of: text that was cut short, or that the tokenizer cannot spell.
template <typename Result>
struct Warned : Result {
  std::vector<std::string> warnings;
};

struct Generated : nn::Generation {
  std::string text;  // without the prompt
};

struct Drawing {
  uint64_t seed = kDefaultSeed;
  // A text is drawn from the seed, the prompt, and how often that prompt has come before: in this call, or since these
  // counts were empty. So it does not depend on the other prompts.
  std::map<std::string, uint64_t>* repeats = nullptr;
  std::function<void(const std::string&)> on_text = {};  // for one prompt: gets each piece as soon as it is certain
  std::function<bool()> is_enough = {};                  // is asked after each of those, and may end the text there
};

// What has been said so far. It may start with a system message.
struct Conversation {
  data::Chat messages = {};
  nn::ReadText read = {};  // of those, so that each turn reads only what is new
};

struct EvalOptions {
  data::TableOptions reading = {};      // columns that are left out are those that the model learned from
  WritingOptions writing = {};          // it never samples
  std::optional<std::string> out = {};  // a table to write, with the answers as new columns
  bool overwrite = false;
  train::Observer* observer = nullptr;  // hears what was read, and each warning as it arises
};

// A model with its tokenizer. Several threads may call it at once. Each function fails if the model has no head for it.
// Texts are read as they are typed, so "[SEP]" is the special token.
class Pipeline {
 public:
  // `folder` is where the model's other files lie, if it has any, and `adapter` where those of its adapters do. Its
  // dropout is switched off.
  Pipeline(nn::Model model, data::Tokenizer tokenizer, std::string folder = {}, const std::string& adapter = {});

  Warned<Generated> generate(const std::string& prompt, const WritingOptions& options = {},
                             const Drawing& drawing = {}) const {
    return only(generate_each({prompt}, options, drawing));
  }
  // Adds the user's text and the reply to the conversation. When the context is full, its oldest turns are forgotten.
  // The text is only ever text: it cannot spell a special token.
  Warned<Generated> chat(Conversation& conversation, const std::string& text, const WritingOptions& options = {},
                         const Drawing& drawing = {}) const;
  Warned<Classified> classify(const std::string& text, const std::string& second = {}) const {
    return only(classify_each({TextOrPair(text, second)}));
  }
  Warned<std::vector<TaggedSpan>> tag(const std::string& text) const { return only(tag_each({text})); }
  // The `count` likeliest tokens at each [MASK].
  Warned<std::vector<Guesses>> fill(const std::string& text, int64_t count = 5) const {
    return only(fill_each({text}, count));
  }
  Warned<Embedded> embed(const std::string& text) const { return only(embed_each({text})); }  // with any encoder

  // The same for many texts, in batches.
  using Texts = std::vector<std::string>;
  Warned<std::vector<Generated>> generate_each(const Texts& prompts, const WritingOptions& options = {},
                                               const Drawing& drawing = {}) const;
  // Each text is a chat of its own, which starts with `opening`.
  Warned<std::vector<Generated>> chat_each(const data::Chat& opening, const Texts& texts,
                                           const WritingOptions& options = {}, const Drawing& drawing = {}) const;
  Warned<std::vector<Classified>> classify_each(std::vector<TextOrPair> inputs) const;
  Warned<std::vector<std::vector<TaggedSpan>>> tag_each(const Texts& texts) const;
  Warned<std::vector<std::vector<Guesses>>> fill_each(const Texts& texts, int64_t count = 5) const;
  Warned<std::vector<Embedded>> embed_each(const Texts& texts) const;

  // On a text, a table or tagged words.
  Warned<Evaluation> evaluate(const std::string& file, const EvalOptions& options = {}) const;

  const nn::Model& model() const { return model_; }
  const nn::Config& config() const { return model_.config(); }
  const data::Tokenizer& tokenizer() const { return tokenizer_; }
  const data::Columns& columns() const { return columns_; }  // of the table that it learned from
  bool continues_text() const;                               // in generate(), or else it answers
  nn::SentenceRecipe recipe() const;                         // of embed()

 private:
  template <typename Result>
  static Warned<Result> only(Warned<std::vector<Result>> all) {
    return {std::move(all[0]), std::move(all.warnings)};
  }
  static std::string composed(const std::string& text);
  void require(nn::HeadKind head) const;
  std::vector<int32_t> read_prompt(const std::string& text, std::vector<std::string>& warnings) const;
  data::ChatTemplate chat_template() const;
  // `read` gives a text's prompt.
  Warned<std::vector<Generated>> write_each(
      const Texts& prompts, nn::GenerationOptions& how, const Drawing& drawing, bool continues,
      const std::function<std::vector<int32_t>(const std::string&, std::vector<std::string>& warnings)>& read) const;

  nn::Model model_;
  data::Tokenizer tokenizer_;
  std::string folder_, generation_config_;
  data::Columns columns_;
};

struct OpenOptions {
  // A model with another head is refused before its weights are read. `none` takes any encoder, without its head.
  std::optional<nn::HeadKind> head = {};
  data::FetchOptions fetching = {};
};

// `name` is a model's folder, or a name on the Hugging Face hub.
Pipeline open(const std::string& name, const OpenOptions& options = {});

// Warnings of what the tokenizer loses of texts that a user has typed. `ids` are their tokens, if those are known.
std::vector<std::string> describe_unknown_text(const data::Tokenizer& tokenizer, const std::vector<std::string>& texts,
                                               const std::vector<std::vector<int32_t>>* ids = nullptr);

// The folder that `name` stands for: itself if it is a path, or else that of the hub's model, downloaded if need be. A
// path that is not a model's folder gets a message that says what it is instead.
std::string find_model(const std::string& name, data::FetchOptions options = {});

}  // namespace heed
