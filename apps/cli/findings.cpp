#include <heed/apps/cli/findings.h>
#include <heed/apps/cli/output.h>
#include <heed/apps/train/findings.h>
#include <heed/data/tables/cells.h>
#include <heed/data/text.h>
#include <heed/data/text/unicode.h>

#include <algorithm>

namespace heed::cli {
namespace {

constexpr size_t kMostClassesInMatrix = 16, kMostClassesListed = 200, kMostMistakesShown = 5;

int64_t widest_label(const std::vector<metrics::ClassScore>& classes) {
  int64_t width = 0;
  for (const metrics::ClassScore& score : classes) width = std::max(width, data::count_characters(score.label));
  return width;
}

// Of very many, only the commonest, or the scores above them would scroll away.
void print_class_scores(std::vector<metrics::ClassScore> classes) {
  if (classes.size() > kMostClassesListed) {
    print_line("\nThe {} commonest of {} classes; `eval --json` gives all:", kMostClassesListed,
               with_commas(std::ssize(classes)));
    std::ranges::sort(classes, [](const auto& a, const auto& b) {
      return std::tie(b.support, a.label) < std::tie(a.support, b.label);
    });
    classes.resize(kMostClassesListed);
  }
  const int64_t width = widest_label(classes);
  print_line("\n  {:<{}}  precision  recall     F1   count", "", width);
  for (const auto& [label, precision, recall, f1, support] : classes)
    print_line("  {:<{}}  {:9.3f}  {:6.3f}  {:5.3f}  {:6}", label, width, precision, recall, f1, support);
}

void print_confusion(const metrics::Classification& scores) {
  const int64_t width = widest_label(scores.classes);
  const auto print_row = [&](const std::string& name, const auto& cell) {
    std::string line = fmt::format("  {:<{}}", name, width);
    for (size_t i = 0; i < scores.classes.size(); ++i)
      line += fmt::format("  {:>{}}", cell(i), std::max<int64_t>(6, data::count_characters(scores.classes[i].label)));
    print_line("{}", line);
  };
  print_line("\nConfusion matrix: a row for each true label, a column for each predicted one\n");
  print_row("", [&](size_t i) { return scores.classes[i].label; });
  for (size_t row = 0; row < scores.classes.size(); ++row)
    print_row(scores.classes[row].label, [&](size_t i) { return scores.count(row, i); });
}

// On one line, and cut short if it is long.
std::string shortened(std::string text) {
  constexpr size_t kMostBytes = 200;
  std::replace(text.begin(), text.end(), '\n', ' ');
  return text.size() <= kMostBytes ? text : fmt::format("{} ...", data::start_of(text, kMostBytes));
}

train::Findings with_labels_on_one_line(train::Findings findings) {
  const auto escape = [](std::string& label) { label = data::on_one_line(label); };
  for (metrics::ClassScore& score : findings.label_scores) escape(score.label);
  if (auto& scores = findings.classification) {
    for (metrics::ClassScore& score : scores->classes) escape(score.label);
    escape(scores->majority_label);
  }
  for (train::Findings::Mistake& mistake : findings.mistakes) escape(mistake.expected), escape(mistake.predicted);
  for (train::Findings::Sample& sample : findings.samples)
    if (!sample.continues) escape(sample.output), escape(sample.expected);
  return findings;
}

}  // namespace

void print_what_was_read(const train::DataRead& read) {
  const auto labels = transformed(read.labels, [](const std::string& label) { return data::excerpt(label); });
  print_line("\nexamples  {}", with_commas(read.examples));
  if (!labels.empty()) print_line("labels    {}: {}", labels.size(), data::short_list(labels));
  print_line("\nThe first example:\n\n  input   {}", shortened(data::on_one_line(read.first_input)));
  if (!read.first_output.empty()) print_line("  output  {}", shortened(data::on_one_line(read.first_output)));
}

void add_score_fields(std::vector<JsonField>& fields, const std::vector<train::Findings::Score>& scores,
                      const std::string& prefix) {
  for (const train::Findings::Score& score : scores) {
    const std::string key = prefix + score.name;
    fields.push_back({key, score.value});
    fields.push_back({key + "_interval", std::vector{score.interval.low, score.interval.high}});
    fields.push_back({key + "_count", score.count});
    if (!score.tokenizer.empty()) fields.push_back({key + "_tokenizer", score.tokenizer});
  }
}

void print_findings(const train::Findings& found) {
  const train::Findings findings = with_labels_on_one_line(found);
  const auto& classification = findings.classification;
  if (findings.is_cross_validated)
    print_line("By cross-validation, with each row judged by a model that has not seen it:");
  for (const train::Findings::Score& score : findings.scores) {
    const std::string text = fmt::format("{} ({})", train::value_text(score), train::uncertainty_text(score));
    if (classification && score.name == "majority_baseline") {
      print_line("baseline       {}, by always answering the majority label, {}", text, classification->majority_label);
    } else {
      print_line("{:<15}{}{}", translated(score.name), text,
                 score.tokenizer == "char" ? translated(", by characters") : "");
    }
  }
  if (!findings.label_scores.empty()) print_class_scores(findings.label_scores);
  if (classification) print_class_scores(classification->classes);
  if (classification && classification->classes.size() <= kMostClassesInMatrix) print_confusion(*classification);

  if (!findings.mistakes.empty()) print_line("\nThe most confident mistakes:\n");
  for (size_t i = 0; i < std::min(findings.mistakes.size(), kMostMistakesShown); ++i) {
    const auto& [text, expected, predicted, confidence, line] = findings.mistakes[i];
    print_line("  {} ({:.2f}), not {}: {}", predicted, confidence, expected, shortened(text));
  }

  if (!findings.samples.empty())
    print_line("\n{}:\n", findings.samples.size() == 1 ? translated("A sample") : translated("Samples"));
  for (const train::Findings::Sample& sample : findings.samples) {
    if (sample.continues) {
      print_line("{}{}\n", sample.input, sample.output);
      continue;
    }
    print_line("  input     {}", shortened(sample.input));
    if (sample.before) print_line("  before    {}", shortened(*sample.before));
    print_line("  output    {}", sample.output);
    if (!sample.expected.empty()) print_line("  expected  {}", sample.expected);
    print_line("");
  }
}

}  // namespace heed::cli
