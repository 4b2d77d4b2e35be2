#include <heed/apps/train/metrics/correlation.h>
#include <heed/apps/train/tasks/class_scores.h>
#include <heed/apps/train/tasks/labelling_task.h>
#include <heed/autograd/ops.h>

#include <algorithm>
#include <cmath>

namespace heed::train {
namespace {

Tensor all_logits(const Answered& answered) {
  std::vector<Tensor> batches;
  answered.for_each_batch([&](const Tensor& logits) { batches.push_back(logits); });
  return concat(batches);
}

bool has_label_bias(const nn::Config& model) { return model.family->head(model).label_bias; }

// With true probabilities, F1 is highest if a label is given from half of that F1 on (Lipton et al., 2014). Every tool
// gives it from a half on, so the logits are raised by the difference.
double shift_for_f1(const Tensor& logits, const Tensor& targets) {
  constexpr double kLeastThreshold = 0.1;
  double shift = 0;
  for (int round = 0; round < 3; ++round) {
    const Tensor given = cast(logits > -shift, DType::f32);
    const double half_f1 = sum(given * targets).item() / std::max(1.0, sum(given + targets).item());
    shift = std::log(1 / std::max(half_f1, kLeastThreshold) - 1);
  }
  return shift;
}

// A label in one row, by its number among all that the rows or the model have.
struct Verdict {
  int32_t row, label;
  bool is_given, is_true;
};

std::vector<metrics::ClassScore> score_verdicts(const std::vector<std::string>& names,
                                                const std::vector<Verdict>& verdicts, const metrics::Draws& draws) {
  std::vector<int64_t> right(names.size()), given(names.size()), support(names.size());
  for (const auto [row, label, is_given, is_true] : verdicts) {
    right[label] += is_given && is_true ? draws[row] : 0;
    given[label] += is_given ? draws[row] : 0, support[label] += is_true ? draws[row] : 0;
  }
  std::vector<metrics::ClassScore> scores;
  for (size_t i = 0; i < names.size(); ++i)
    if (given[i] + support[i] > 0) scores.push_back(metrics::score_class(names[i], right[i], given[i], support[i]));
  return scores;
}

}  // namespace

std::string both_texts(const data::LabelledText& row, std::string_view gap) {
  return row.second.empty() ? row.text : fmt::format("{}{}{}", row.text, gap, row.second);
}

Tensor targets_of(const TablePart& rows, const std::vector<std::string>& labels) {
  const data::Rows& table = *rows.table;
  if (table.problem == ProblemType::regression)
    return tensor(transformed<float>(rows.numbers, [&](int64_t row) { return table.score(row); }), {-1, 1});
  std::vector<float> targets(rows.size() * labels.size());
  for (int64_t i = 0; i < rows.size(); ++i) {
    for (const int32_t label : table.labels_of(rows.numbers[i])) {
      const size_t column = std::ranges::find(labels, table.labels[label]) - labels.begin();
      if (column < labels.size()) targets[i * labels.size() + column] = 1;
    }
  }
  return tensor(targets, {rows.size(), std::ssize(labels)});
}

Tensor calibrated(const Tensor& logits, const metrics::Calibration& calibration) {
  const Tensor scaled = logits * calibration.scale;
  return calibration.shifts.empty() ? scaled : scaled + cast(tensor(calibration.shifts), logits.dtype());
}

Evaluation score_classes(const Answered& answered) {
  const std::vector<std::string>& labels = answered.model.labels;
  Evaluation result{.examples = answered.rows.size()};
  Marking marking(labels, result);
  metrics::Calibrator calibrator;
  std::vector<std::string> gold, predicted;
  std::vector<metrics::MarkedAnswer> marked;
  answered.for_each_batch([&](const Tensor& logits) {
    for_each_softmax(logits, [&](int64_t i, const std::vector<double>& probabilities) {
      const data::LabelledText row = answered.rows[std::ssize(gold)];
      const int64_t best = likeliest(probabilities);
      marking.add(row.label, probabilities, best, [&] { return both_texts(row, " | "); });
      gold.push_back(row.label);
      predicted.push_back(labels[best]);
      marked.push_back({probabilities[best], labels[best] == row.label});
      if (const auto right = marking.number_of(row.label); right && answered.firmness && calibrator.has_room())
        calibrator.add(select(logits, 0, i).to_vector<double>(), static_cast<int64_t>(*right));
    });
  });
  if (answered.firmness && std::isfinite(result.loss))
    result.loss = result.calibration.emplace(calibrator.fit(*answered.firmness)).loss;
  result.findings.coverage = metrics::coverage_by_threshold(marked);

  const metrics::Classification& scores =
      result.findings.classification.emplace(metrics::score_labels(gold, predicted));
  const metrics::Interval of_f1 = answered.firmness ? metrics::Interval{} : metrics::estimate_macro_f1(scores).interval;
  result.findings.scores = {
      Findings::Score::share_of_rows("accuracy", scores.accuracy, result.examples),
      Findings::Score::share_of_rows("majority_baseline", scores.majority_baseline, result.examples),
      {"macro_f1", scores.macro_f1, of_f1, result.examples}};
  return result;
}

Evaluation score_label_sets(const Answered& answered) {
  const TablePart& rows = answered.rows;
  std::vector<std::string> names = answered.model.labels;
  const int64_t known = std::ssize(names);
  Evaluation result{.examples = rows.size(), .targets = rows.size() * known};
  const Tensor targets = targets_of(rows, names);
  Tensor logits = all_logits(answered);
  if (answered.firmness) {
    metrics::Calibration& fit = result.calibration.emplace(metrics::calibrate_sigmoids(
        logits.to_vector(), targets.to_vector(), known, *answered.firmness, has_label_bias(answered.model)));
    // Training goes on from weights of an unknown scale, and wants true probabilities.
    const double lift = answered.firmness > metrics::kUnknownScale ? shift_for_f1(calibrated(logits, fit), targets) : 0;
    for (double& shift : fit.shifts) shift += lift;
    logits = calibrated(logits, fit);
  }
  result.loss = binary_cross_entropy(logits, targets).item();

  std::map<std::string, int32_t> numbers;
  for (int32_t label = 0; label < known; ++label) numbers.emplace(names[label], label);
  std::vector<Verdict> verdicts;
  std::vector<metrics::Fraction> f1_parts(rows.size());  // F1 = 2 right / (given + true)
  for (int32_t row = 0; row < rows.size(); ++row) {
    const Classified answer = read_logits(answered.model, slice(logits, 0, row, row + 1))[0];
    result.answers.emplace_back(data::joined(answer.labels, ","), answer.probability);
    std::map<int32_t, Verdict> own;
    for (const std::string& name : answer.labels) own[numbers[name]].is_given = true;
    for (const int32_t label : rows.table->labels_of(rows.numbers[row])) {
      const std::string& name = rows.table->labels[label];
      const auto [entry, is_new] = numbers.emplace(name, names.size());
      if (is_new) names.push_back(name);
      if (entry->second >= known) ++result.unseen_labels[name];
      own[entry->second].is_true = true;
    }
    for (const auto& [label, verdict] : own) {
      verdicts.push_back({row, label, verdict.is_given, verdict.is_true});
      const bool is_right = verdict.is_given && verdict.is_true;
      f1_parts[row].part += is_right ? 2 : 0, f1_parts[row].whole += is_right ? 2 : 1;
    }
  }
  const auto macro_f1 = [&](const metrics::Draws& draws) {
    const std::vector<metrics::ClassScore> scores = score_verdicts(names, verdicts, draws);
    double mean = 0;
    for (const metrics::ClassScore& score : scores) mean += score.f1 / static_cast<double>(scores.size());
    return mean;
  };
  const metrics::Draws once(rows.size(), 1);
  metrics::Fraction all;
  for (const auto [part, whole] : f1_parts) all.part += part, all.whole += whole;
  result.findings.label_scores = score_verdicts(names, verdicts, once);
  std::vector<Findings::Score>& scores = result.findings.scores;
  scores = {{"micro_f1", static_cast<double>(all.part) / std::max<int64_t>(all.whole, 1), {}, rows.size()},
            {"macro_f1", macro_f1(once), {}, rows.size()}};
  if (answered.firmness) return result;
  scores[0].interval = metrics::estimate_share(f1_parts).interval;
  scores[1].interval = metrics::bootstrap(rows.size(), static_cast<double>(rows.size()), {0, 1}, macro_f1).interval;
  return result;
}

Evaluation score_regression(const Answered& answered) {
  const int64_t rows = answered.rows.size();
  Evaluation result{.examples = rows, .targets = rows};
  const Tensor targets = targets_of(answered.rows, answered.model.labels);
  Tensor scores = all_logits(answered);
  if (answered.firmness) {
    scores = calibrated(
        scores, result.calibration.emplace(metrics::calibrate_scores(
                    scores.to_vector(), targets.to_vector(), *answered.firmness, has_label_bias(answered.model))));
  }
  result.loss = mean_squared_error(cast(scores, DType::f64), cast(targets, DType::f64)).item();
  const std::vector<double> gold = targets.to_vector<double>(), predicted = scores.to_vector<double>();
  for (const double score : predicted) result.answers.emplace_back("", score);
  result.findings.scores = {{"pearson", metrics::pearson(gold, predicted), {}, rows},
                            {"spearman", metrics::spearman(gold, predicted), {}, rows},
                            {"rmse", std::sqrt(result.loss), {}, rows}};
  if (answered.firmness) return result;
  result.findings.scores[0].interval = metrics::estimate_pearson(gold, predicted).interval;
  result.findings.scores[1].interval = metrics::estimate_spearman(gold, predicted).interval;
  return result;
}

}  // namespace heed::train
