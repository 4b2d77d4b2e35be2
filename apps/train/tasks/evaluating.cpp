#include <heed/apps/train/answers/lost_text.h>
#include <heed/apps/train/tasks/evaluating.h>
#include <heed/data/tables/cells.h>

#include <algorithm>

namespace heed::train {
namespace {

using data::Rows;
using data::RowsAre;
using data::Wanted;

// Two texts and a number are a scored pair, unless most of the numbers are the model's own labels.
bool has_scored_pairs(const data::Input& input, const std::vector<std::string>& labels, bool tags_words) {
  try {
    // A pipe can be read only once, and tagged words are read in a way of their own.
    if (!input.is_table() || (tags_words && input.file.source().pipe() != nullptr)) return false;
    const Rows rows = input.rows(Wanted::scored_pairs);
    if (tags_words && rows.text(0).find(' ') == std::string::npos) return false;
    std::set<double> numbers;
    for (const std::string& label : labels)
      if (const auto number = data::parse_number(label.substr(label.starts_with("LABEL_") ? 6 : 0)))
        numbers.insert(*number);
    int64_t labelled = 0;
    for (int64_t row = 0; row < rows.size(); ++row) labelled += numbers.contains(rows.score(row));
    return 2 * labelled < rows.size();
  } catch (const Error&) {
    return false;  // the reader for the model's own kind of data says what is wrong with the file
  }
}

}  // namespace

Evaluation evaluate(const EvalRequest& request) {
  const nn::Config& config = request.model.config();
  const TaskKind* kind = find_kind(config.head, config.body(), config.problem);
  if (config.head == nn::HeadKind::none) return kind->evaluate(request);
  if (config.body() == nn::BodyKind::encoder && config.problem == ProblemType::single &&
      has_scored_pairs(request.input, config.labels, config.head == nn::HeadKind::tagger)) {
    if (config.head == nn::HeadKind::classifier)
      request.warn(
          fmt::format("the numbers in {} are not the model's labels, so they are taken as scores of similarity",
                      request.input.name()));
    return evaluate_likeness(request, Wanted::scored_pairs);
  }
  Evaluation result = kind->evaluate(request);
  if (result.targets > 0 && !std::isfinite(result.loss))
    fail("the loss is {}, so the model's weights are damaged", result.loss);
  request.warn(describe_truncation(result.truncated, result.examples, config.context));
  request.warn(describe_unseen_labels(result.unseen_labels, request.input.name()));
  return result;
}

const Findings::Score& Evaluation::score(std::string_view name) const {
  const auto found = std::ranges::find(findings.scores, name, &Findings::Score::name);
  if (found == findings.scores.end())
    fail("there is no score named {}, only {}", name,
         data::short_list(transformed(findings.scores, &Findings::Score::name)));
  return *found;
}

// A model that learned from a column of documents is measured on that, whatever stands beside it.
bool EvalRequest::has_pairs() const {
  const data::TableOptions& options = input.options;
  const bool knows_documents = !options.known.text.empty() && options.known.second.empty();
  if (knows_documents && (options.text + options.source + options.target + options.label).empty()) return false;
  return input.lesson() == data::Lesson::pairs || (!options.known.second.empty() && input.is_table());
}

Rows EvalRequest::rows(Wanted wanted) const {
  Rows read = input.rows(wanted);
  announce(read.description, read.warnings);
  return read;
}

data::Corpus EvalRequest::running_text(RowsAre form) const {
  if (output.path) fail("--out: on running text this model has only a loss, and no answers to write; leave it out");
  std::vector<std::string> warnings;
  data::Corpus text = input.is_table() ? corpus_of(rows(Wanted::texts), form) : input.plain_text(warnings);
  announce("", warnings);
  return text;
}

void EvalRequest::announce(const std::string& description, const std::vector<std::string>& warnings) const {
  if (!description.empty()) observer.noted(description);
  for (const std::string& warning : warnings)
    if (!warning.empty()) observer.warned(warning);
}

void EvalRequest::warn_of_lost_text(std::string_view text) const {
  warn(describe_lost_text(tokenizer, text, input.name()));
}

void check_some_label_is_known(const EvalRequest& request, const std::set<std::string>& found) {
  const std::vector<std::string>& known = request.model.config().labels;
  if (std::ranges::any_of(known, [&](const std::string& label) { return found.contains(label); })) return;
  const auto listed = [](const auto& labels) {
    return data::short_list(transformed(labels, [](const std::string& label) { return data::excerpt(label); }));
  };
  fail(
      "{} has none of the model's labels: it has {}, and the model {}. Spell them alike, or choose another column with "
      "--label",
      request.input.name(), listed(found), listed(known));
}

std::string describe_unseen_labels(const std::map<std::string, int64_t>& labels, std::string_view source) {
  if (labels.empty()) return "";
  const auto list =
      transformed(labels, [](const auto& one) { return fmt::format("\"{}\" ({})", one.first, one.second); });
  return fmt::format("{}: labels that were unseen in training count as mistakes: {}", source, data::short_list(list));
}

}  // namespace heed::train
