// How good a classifier's logits are. Each ProblemType has its own scores, and its own way to be calibrated.
#pragma once

#include <heed/apps/train/encoder_outputs.h>
#include <heed/apps/train/tasks/table_data.h>

namespace heed::train {

struct Answered {
  const nn::Config& model;
  const TablePart& rows;
  std::function<void(const UseLogits&)> for_each_batch;  // of their logits, in order
  // With this, the result has a calibration, and the loss and scores are those after it. They then have no intervals,
  // since resampling can take as long as a small model does to answer.
  std::optional<double> firmness = {};
};

Evaluation score_classes(const Answered& answered);     // accuracy, majority_baseline, macro_f1
Evaluation score_label_sets(const Answered& answered);  // micro_f1, macro_f1
Evaluation score_regression(const Answered& answered);  // pearson, spearman, rmse

// For the model's labels: 1 for each that a row has, or the row's score. [rows, labels]
Tensor targets_of(const TablePart& rows, const std::vector<std::string>& labels);
Tensor calibrated(const Tensor& logits, const metrics::Calibration& calibration);

std::string both_texts(const data::LabelledText& row, std::string_view gap);

}  // namespace heed::train
