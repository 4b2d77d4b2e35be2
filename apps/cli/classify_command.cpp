#include <heed/apps/cli/inputs.h>

#include <algorithm>

namespace heed::cli {
namespace {

class Classify final : public ModelCommand {
  Usage usage() override {
    return {
        .name = "classify",
        .section = Section::using_a_model,
        .summary = "Give a text a label, several labels or a score",
        .flags = flags("The text", {{"OTHER", &other_, "The second text of a pair. In a line, a tab parts the two"}}),
        .examples = {R"(classify runs/reviews "not bad at all")", "classify runs/reviews --file new.txt --json",
                     "classify runs/reviews --file new.xlsx --out labelled.csv"}};
  }

  void run(const CommonFlags& common) override {
    const Pipeline model = open(common, nn::HeadKind::classifier);
    inputs_.for_each_pair_batch(model.columns(), form_for(model), [&](const std::vector<TextOrPair>& inputs) {
      auto input = inputs.begin();
      for (const Classified& answer : inputs_.warned(model.classify_each(inputs))) {
        const bool is_blank = input->text.empty() && input->second.empty();
        ++input;
        const ProblemType problem = model.config().problem;
        inputs_.answer(train::answer_cells(
                           problem, problem == ProblemType::multi ? data::joined(answer.labels, ",") : answer.label,
                           problem == ProblemType::regression ? answer.score : answer.probability),
                       is_blank ? "" : line_for(model.config(), answer));
        if (common.json) print_answer(model.config(), answer);
      }
    });
  }

  static std::string line_for(const nn::Config& config, const Classified& answer) {
    if (config.problem == ProblemType::regression) return train::number_cell(answer.score).text;
    const auto cells_of = [&](const std::string& label) {
      const double probability = answer.probabilities[std::ranges::find(config.labels, label) - config.labels.begin()];
      return fmt::format("{}\t{:.3f}", data::on_one_line(label), probability);
    };
    if (config.problem == ProblemType::single) return cells_of(answer.label);
    return answer.labels.empty() ? "(none)" : data::joined(transformed(answer.labels, cells_of), "\t");
  }

  static void print_answer(const nn::Config& config, const Classified& answer) {
    if (config.problem == ProblemType::regression) return print_json({{"score", answer.score}});
    Json by_label;
    for (size_t i = 0; i < config.labels.size(); ++i) by_label.add(config.labels[i], answer.probabilities[i]);
    print_json(
        {config.problem == ProblemType::multi ? JsonField{"labels", answer.labels} : JsonField{"label", answer.label},
         {"probabilities", by_label}});
  }

  // A published model does not say whether it reads pairs.
  InputForm form_for(const Pipeline& model) const {
    using enum data::Wanted;
    constexpr size_t kMostProbabilities = 1'000'000;  // held at once
    const std::optional<bool> reads_pairs = model.config().reads_pairs;
    return {.of_table = reads_pairs == true            ? input_pairs
                        : model.columns().text.empty() ? inputs
                                                       : single_inputs,
            .answers = train::answer_names(model.config().problem),
            .tab_parts_pair = reads_pairs != false,
            .second = other_,
            .most_at_once = std::min(InputForm().most_at_once, kMostProbabilities / model.config().labels.size())};
  }

  std::optional<std::string> other_;
};

const Registered<Classify> kClassify;

}  // namespace
}  // namespace heed::cli
