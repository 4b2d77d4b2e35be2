#include <heed/apps/train/tasks/class_scores.h>
#include <heed/apps/train/tasks/evaluating.h>
#include <heed/apps/train/tasks/labelling_task.h>
#include <heed/autograd/ops.h>

#include <algorithm>

namespace heed::train {

std::vector<std::string> labels_to_learn(const Request& request, const std::vector<std::string>& found) {
  const std::vector<std::string>& saved = request.train.options.known_labels;
  return std::ranges::is_sorted(saved) && std::ranges::includes(saved, found) ? saved : found;
}

void check_valid_labels(const Request& request, const std::vector<std::string>& labels,
                        std::map<std::string, int64_t> valid) {
  const size_t all = valid.size();
  for (const std::string& label : labels) valid.erase(label);
  if (valid.size() == all) {
    fail(R"({} has none of the labels of {}: it has "{}" where that has "{}"; spell them alike)", request.files.valid,
         request.files.train, valid.begin()->first, labels.front());
  }
  request.warn(describe_unseen_labels(valid, request.files.valid));
}

Marking::Marking(const std::vector<std::string>& labels, Evaluation& result) : labels_(labels), result_(result) {
  for (size_t i = 0; i < labels.size(); ++i) numbers_.emplace(labels[i], i);
}

void Marking::add(const std::string& expected, const std::vector<double>& probabilities, int64_t best,
                  const std::function<std::string()>& text) {
  constexpr size_t kMostMistakes = 10;
  result_.answers.emplace_back(labels_[best], probabilities[best]);
  if (const std::optional<size_t> right = number_of(expected)) {
    loss_sum_ -= std::log(std::max(probabilities[*right], std::numeric_limits<double>::min()));
    result_.loss = loss_sum_ / ++result_.targets;
  } else {
    ++result_.unseen_labels[expected];
  }
  if (labels_[best] == expected) return;
  std::vector<Findings::Mistake>& kept = result_.findings.mistakes;
  const auto is_less_sure = [&](const Findings::Mistake& other) { return other.confidence < probabilities[best]; };
  kept.insert(std::ranges::find_if(kept, is_less_sure), {text(), expected, labels_[best], probabilities[best]});
  if (kept.size() > kMostMistakes) kept.pop_back();
}

std::optional<size_t> Marking::number_of(const std::string& label) const {
  const auto found = numbers_.find(label);
  return found == numbers_.end() ? std::nullopt : std::optional(found->second);
}

Plan plan_labelling(const Request& request, Start& start, const LabelledData& data) {
  ExampleCounts counts{.valid_tokens = data.valid_tokens};
  data.examples.for_each([&](const data::Example& example) {
    if (counts.examples < data.examples.count() - data.held_out) counts.add(example.ids, start.tokenizer);
  });
  return plan_examples(request, start, counts);
}

LabellingTask::LabellingTask(const Request& request, const Start& start, Plan plan, const LabelledData& data)
    : ModelTask(request, start, std::move(plan), data.read, data.identity),
      objective_(model_, tokenizer_, plan_, data),
      valid_rows_(data.valid_rows),
      valid_tokens_(data.valid_tokens) {}

void calibrate_head(const NamedTensors& weights, const metrics::Calibration& calibration) {
  const NoGrad no_grad;
  const Tensor weight = find_tensor(weights, "classifier.weight"), bias = find_tensor(weights, "classifier.bias");
  weight.assign(weight * calibration.scale);
  if (bias) bias.assign(calibrated(bias, calibration));
}

static double answers_in(const Evaluation& evaluation) {
  int64_t answers = 0;
  for (const metrics::ClassScore& label : evaluation.findings.label_scores) answers += label.support;
  return static_cast<double>(answers > 0 ? answers : std::max<int64_t>(evaluation.targets, 1));
}

Validation validation_of(const Evaluation& evaluation, const std::string& score) {
  const double answers = answers_in(evaluation), found = evaluation.score(score).value;
  const double value = std::isnan(found) ? 0 : found;  // what does not vary has no correlation
  // With one more answer right and one more wrong, so that the error is never 0.
  const double share = (std::abs(value) * answers + 1) / (answers + 2);
  return {evaluation.loss, value, std::sqrt(share * (1 - share) / answers)};
}

Validation LabellingTask::validate_with_score(int64_t most_tokens) const {
  const Evaluation evaluation = score_sample(most_tokens, Resampling::off);
  Validation validation = validation_of(evaluation, score_name());
  // Few rows can favour any model by chance. So it takes four more right answers, and about as many nats.
  if (summary_.starts_fitted && (plan_.starts_fresh || plan_.flags.folds))
    validation.least_gain = plan_.model.problem == ProblemType::single ? 3.5 / answers_in(evaluation) : 0;
  if (const auto& calibration = evaluation.calibration)
    validation.calibrate = [fit = *calibration](const NamedTensors& weights) { calibrate_head(weights, fit); };
  return validation;
}

// Scores are of all the validation data, or else left out.
Findings LabellingTask::findings(double seconds) const {
  Findings findings = seconds < seconds_for_all_ ? Findings{} : score_sample(valid_tokens_, Resampling::on).findings;
  for (const int64_t row : some_rows(kSamplesShown)) findings.samples.push_back(sample(row));
  return findings;
}

std::vector<int64_t> LabellingTask::some_rows(int64_t count) const {
  return spread_evenly(std::max<int64_t>(count, 1), valid_rows_);
}

Evaluation LabellingTask::score_sample(int64_t most_tokens, Resampling resampling) const {
  const Stopwatch stopwatch;
  const int64_t count = most_tokens < valid_tokens_ ? valid_rows_ * most_tokens / valid_tokens_ : valid_rows_;
  Evaluation result = score(some_rows(count), resampling);
  seconds_for_all_ = stopwatch.seconds() * valid_rows_ / result.examples;
  return result;
}

}  // namespace heed::train
