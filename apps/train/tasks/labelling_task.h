// What the tasks of a classifier and a tagger share.
#pragma once

#include <heed/apps/train/answers/batches.h>
#include <heed/apps/train/tasks/labelling.h>

namespace heed::train {

// Those of the run that is resumed, if it has all of `found`; else those.
std::vector<std::string> labels_to_learn(const Request& request, const std::vector<std::string>& found);
// Warns of the validation labels that are not among `labels`, and fails if all are such.
void check_valid_labels(const Request& request, const std::vector<std::string>& labels,
                        std::map<std::string, int64_t> valid);

// Adds up answers whose right label is known by name: their loss, and the most confident mistakes.
class Marking {
 public:
  Marking(const std::vector<std::string>& labels, Evaluation& result);
  // `best` is the model's answer. `text` is asked for only if that is wrong.
  void add(const std::string& expected, const std::vector<double>& probabilities, int64_t best,
           const std::function<std::string()>& text);
  std::optional<size_t> number_of(const std::string& label) const;

 private:
  const std::vector<std::string>& labels_;
  Evaluation& result_;
  std::map<std::string, size_t> numbers_;
  double loss_sum_ = 0;
};

// Resampling can take as long as a small model does to answer, so validation during a run goes without.
enum class Resampling { on, off };

// With the score of that name, and its standard error as if it were a share.
Validation validation_of(const Evaluation& evaluation, const std::string& score);
// Folds it into a classifier's weights.
void calibrate_head(const NamedTensors& weights, const metrics::Calibration& calibration);

Plan plan_labelling(const Request& request, Start& start, const LabelledData& data);

class LabellingTask : public ModelTask {
 public:
  const Objective& objective() const final { return objective_; }
  int64_t valid_tokens() const final { return valid_tokens_; }
  double validate(int64_t most_tokens) const final { return score_sample(most_tokens, Resampling::off).loss; }
  Validation validate_with_score(int64_t most_tokens) const final;
  Findings findings(double seconds) const override;

 protected:
  LabellingTask(const Request& request, const Start& start, Plan plan, const LabelledData& data);

  // Of the validation rows with these numbers.
  virtual Evaluation score(const std::vector<int64_t>& rows, Resampling resampling) const = 0;
  virtual Findings::Sample sample(int64_t row) const = 0;

  std::vector<int64_t> some_rows(int64_t count) const;  // spread evenly over the validation data

  Labelling objective_;

 private:
  Evaluation score_sample(int64_t most_tokens, Resampling resampling) const;

  int64_t valid_rows_, valid_tokens_;
  mutable double seconds_for_all_ = 0;
};

}  // namespace heed::train
