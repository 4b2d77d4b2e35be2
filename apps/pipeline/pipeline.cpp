#include <heed/apps/pipeline/model_files.h>
#include <heed/apps/pipeline/pipeline.h>
#include <heed/apps/pipeline/shell.h>
#include <heed/apps/train/answers/lost_text.h>
#include <heed/apps/train/tasks/evaluating.h>
#include <heed/autograd/translation.h>
#include <heed/data/tables/input.h>
#include <heed/data/text/unicode.h>
#include <heed/nn/families/family.h>
#include <heed/nn/nn.h>

#include <algorithm>

namespace heed {
namespace {

using enum nn::HeadKind;
constexpr data::EncodeOptions kAsTyped{.parse_special_tokens = true};

// The message names the command that suits the model.
void check_head(const std::string& name, const nn::Family& family, nn::HeadKind head, nn::HeadKind wanted) {
  if (wanted == none ? family.body == nn::BodyKind::encoder : head == wanted) return;
  const train::TaskKind* its = train::find_kind(head, family.body);
  const std::string holds =
      tr("{} holds a {} {}", name.empty() ? "the pipeline" : shell_quote(name), family.title, traits_of(head).title);
  const std::string_view command = its ? its->command : "embed";
  if (wanted == next_token)
    fail("{}, which reads text but does not write it; use `{}`, or a model of `train gpt` or `train t5`", holds,
         command);
  fail("{0}, not a {1}. Use it with `{2} {3}`, or make one with `{2} train {4}`", holds,
       wanted == none ? "BERT" : traits_of(wanted).title, program_name(), command,
       wanted == none ? "bert" : train::find_kind(wanted, family.body)->name);
}

template <typename Result>
void warn_of_truncation(Warned<std::vector<Result>>& results, int64_t context) {
  const int64_t cut = std::ranges::count(results, true, &Result::truncated);
  if (cut > 0) results.warnings.push_back(train::describe_truncation(cut, std::ssize(results), context));
}

// Keeps the warnings, and passes everything on.
struct Listener final : train::Observer {
  void noted(const std::string& message) override {
    if (next) next->noted(message);
  }
  void warned(const std::string& message) override {
    warnings.push_back(message);
    if (next) next->warned(message);
  }

  train::Observer* next = nullptr;
  std::vector<std::string> warnings;
};

}  // namespace

std::string Pipeline::composed(const std::string& text) {
  data::for_each_character(text, [](const data::Character& character) {
    if (!character.valid) fail("a text is not valid UTF-8; decode it first, as data::decode_text does");
  });
  return data::to_nfc(text);
}

Pipeline open(const std::string& name, const OpenOptions& options) {
  return open(ModelFiles(name, options.fetching), options.head);
}

Pipeline open(const ModelFiles& files, std::optional<nn::HeadKind> head) {
  if (head)
    check_head(files.folder, *nn::load_config(files.folder, none).family, nn::stored_head(files.folder, files.adapter),
               *head);
  const nn::Model model = files.load({.head = head});
  if (precision() == Precision::int8) {
    model.freeze([](const nn::Parameter&) { return true; });
    nn::quantize(model);
  }
  return {model, files.tokenizer(), files.folder, files.adapter};
}

Pipeline::Pipeline(nn::Model model, data::Tokenizer tokenizer, std::string folder, const std::string& adapter)
    : model_(std::move(model)), tokenizer_(std::move(tokenizer)), folder_(std::move(folder)) {
  model_.set_training(false);
  train::check_tokenizer_fits(tokenizer_, config().vocabulary, folder_.empty() ? "the pipeline" : folder_);
  if (folder_.empty()) return;
  if (config().head == next_token) generation_config_ = nn::read_generation_config(folder_);
  columns_ = data::remembered_columns(adapter.empty() ? folder_ : adapter);
}

void Pipeline::require(nn::HeadKind head) const { check_head(folder_, *config().family, config().head, head); }

// It is read only when it is needed, so that one which heed does not implement stops nothing else.
nn::SentenceRecipe Pipeline::recipe() const {
  return folder_.empty() ? nn::SentenceRecipe() : nn::load_sentence_recipe(folder_);
}

Warned<std::vector<Classified>> Pipeline::classify_each(std::vector<TextOrPair> inputs) const {
  require(classifier);
  Texts texts;
  for (auto& [text, second] : inputs) texts.insert(texts.end(), {text = composed(text), second = composed(second)});
  Warned<std::vector<Classified>> results{train::classify(model_, tokenizer_, inputs, kAsTyped),
                                          describe_unknown_text(tokenizer_, texts)};
  const auto lacks_second = [](const TextOrPair& input) { return !input.text.empty() && input.second.empty(); };
  if (config().reads_pairs == true && std::ranges::any_of(inputs, lacks_second))
    results.warnings.emplace_back(
        "the model was trained on pairs of texts; give TEXT and OTHER, or a tab between the two");
  const auto has_second = [](const TextOrPair& input) { return !input.second.empty(); };
  if (config().reads_pairs == false && std::ranges::any_of(inputs, has_second))
    results.warnings.emplace_back("the model was trained on single texts; give one, in quotes if it has several words");
  warn_of_truncation(results, config().context);
  return results;
}

// Offsets count in the text as it was written, so it is composed only as it is cut.
Warned<std::vector<std::vector<TaggedSpan>>> Pipeline::tag_each(const Texts& texts) const {
  require(tagger);
  const Texts read = transformed(texts, composed);
  return {train::tag(model_, tokenizer_, texts, kAsTyped), describe_unknown_text(tokenizer_, read)};
}

Warned<std::vector<std::vector<Guesses>>> Pipeline::fill_each(const Texts& texts, int64_t count) const {
  require(masked_token);
  const Texts read = transformed(texts, composed);
  if (count < 1) fail("fill: expected a count of at least 1, got {}", count);
  Warned<std::vector<std::vector<Guesses>>> results{train::fill_masks(model_, tokenizer_, read, count),
                                                    describe_unknown_text(tokenizer_, read)};
  if (const int64_t bare = std::ranges::count_if(results, [](const auto& masks) { return masks.empty(); }); bare > 0)
    results.warnings.push_back(tr("{} of {} inputs have no [MASK]", bare, texts.size()));
  return results;
}

Warned<std::vector<Embedded>> Pipeline::embed_each(const Texts& texts) const {
  require(none);
  const Texts read = transformed(texts, composed);
  const nn::SentenceRecipe how = recipe();
  Warned<std::vector<Embedded>> results{train::embed(model_, tokenizer_, read, kAsTyped, how),
                                        describe_unknown_text(tokenizer_, read)};
  warn_of_truncation(results, std::min(config().context, how.max_tokens));
  return results;
}

Warned<Evaluation> Pipeline::evaluate(const std::string& file, const EvalOptions& options) const {
  train::AnswerTable output;
  output.path = options.out, output.overwrite = options.overwrite;
  output.check();
  data::TableOptions reading = options.reading;
  if (config().head == classifier && reading.problem.value_or(config().problem) != config().problem)
    fail("--problem: the model was trained on another kind of label; leave it out");
  reading.known = columns_, reading.known_labels = config().labels, reading.known_problem = config().problem;
  Listener listener;
  listener.next = options.observer;
  Evaluation result = train::evaluate({model_,
                                       tokenizer_,
                                       generation_config_,
                                       [this] { return recipe(); },
                                       {file, reading, output.grid_use()},
                                       options.writing,
                                       output,
                                       listener});
  return {std::move(result), listener.warnings};
}

}  // namespace heed
