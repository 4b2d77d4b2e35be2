#include <heed/apps/cli/demo_stages.h>
#include <heed/data/examples.h>
#include <heed/data/toy.h>
#include <heed/nn/nn.h>

#include <cmath>

namespace heed::cli {
namespace {

std::string held_out_twin(const TrainedToy& toy) { return std::string(data::kToyPrefix) + toy.corpus + "-test"; }

std::vector<std::string> unseen_inputs(const TrainedToy& toy) {
  const std::vector<std::string_view> examples = data::toy_corpus(toy.corpus).examples;
  return {examples.begin(), examples.end()};
}

DemoResult tell_a_story(const TrainedToy& toy) {
  const std::string prompt(data::toy_corpus(toy.corpus).prompt);
  const nn::Generation story = nn::generate(toy.model.model(), toy.model.tokenizer().encode(prompt),
                                            {.sampling = {.temperature = 0.6}, .key = RandomKey(toy.seed)});
  const std::string text = toy.model.tokenizer().decode(story.ids);
  return {{{prompt, text.substr(0, text.find("\n\n"))}},  // a blank line ends a story
          {"perplexity", std::exp(toy.valid_loss), {}, toy.valid_tokens},
          0,
          toy.model.tokenizer().size()};
}

DemoResult guess_words(const TrainedToy& toy) {
  const nn::Model& model = toy.model.model();
  // One token of each held-out sentence is hidden.
  std::vector<data::Example> sentences;
  std::vector<int32_t> rows, hidden;
  int64_t start = 0;
  for (auto& ids :
       data::cut_into_examples(data::read_text(held_out_twin(toy)), toy.model.tokenizer(), model.config().context)) {
    const int64_t place = 1 + (RandomKey(toy.seed) / start).below(std::ssize(ids) - 2);
    rows.push_back(static_cast<int32_t>(start + place));
    hidden.push_back(std::exchange(ids[place], toy.model.tokenizer().mask_id().value_or(0)));
    start += std::ssize(ids);
    sentences.push_back({ids});
  }
  const nn::Evaluating evaluating(model);
  const data::Batch batch = data::pack(sentences);
  const Tensor guesses = argmax(model.logits_at({tensor(batch.ids), batch.sequences}, tensor(rows)), -1);
  const double accuracy = mean(cast(equal(guesses, tensor(hidden)), DType::f32)).item();

  DemoResult result{{}, train::Findings::Score::share_of_rows("accuracy", accuracy, std::ssize(sentences))};
  for (const std::string& text : unseen_inputs(toy)) {
    const train::Guess best = toy.model.fill(text, 1).at(0).at(0);
    result.answers.push_back({text, best.token, best.probability});
  }
  return result;
}

DemoResult judge_reviews(const TrainedToy& toy) {
  const Evaluation held_out = toy.model.evaluate(held_out_twin(toy));
  DemoResult result{{}, held_out.score("accuracy"), held_out.score("majority_baseline").value};
  for (const std::string& text : unseen_inputs(toy)) {
    const Classified answer = toy.model.classify(text);
    result.answers.push_back({text, answer.label, answer.probability});
  }
  return result;
}

DemoResult translate_sentences(const TrainedToy& toy) {
  DemoResult result{{}, toy.model.evaluate(held_out_twin(toy)).score("exact_match")};
  for (const std::string& text : unseen_inputs(toy)) result.answers.push_back({text, toy.model.generate(text).text});
  return result;
}

train::Settings toy_size(int64_t context, int64_t batch, int64_t steps, double rate) {
  return {.layers = 2,
          .heads = 4,
          .width = 64,
          .context = context,
          .dropout = 0,
          .batch = batch,
          .lr = rate,
          .steps = steps};
}

}  // namespace

// The steps are fixed, so a slow computer learns as much as a fast one. A grammar makes no mistakes that a model could
// memorise, so dropout and its kin would only slow it down.
std::vector<DemoStage> demo_stages() {
  train::Settings teller = toy_size(144, 4, 3500, 0.005);
  teller.weight_decay = 0.1;
  train::Settings guesser = toy_size(32, 48, 4000, 0.003);
  guesser.letter_case = "lower";
  const train::Settings judge{.from = "bert", .dropout = 0, .lr = 0.002, .token_dropout = 0, .steps = 1200};
  return {{"gpt", "stories", "generate", teller, tell_a_story},
          {"bert", "sentences", "fill", guesser, guess_words},
          {"classifier", "reviews", "classify", judge, judge_reviews},
          {"t5", "translate", "generate", toy_size(32, 32, 500, 0.006), translate_sentences}};
}

}  // namespace heed::cli
