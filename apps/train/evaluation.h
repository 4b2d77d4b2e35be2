// How well a model does on data with known answers.
#pragma once

#include <heed/apps/train/findings.h>

#include <cmath>
#include <map>

namespace heed::train {

struct Evaluation {
  int64_t examples = 0;
  int64_t targets = 0;  // the answers that the loss is a mean over: those that the model could give
  double loss = NAN;    // the cross-entropy, in nats; of a regression, the mean squared error
  std::optional<double> loss_per_character = {};  // on running text
  Findings findings = {};
  int64_t truncated = 0;  // texts of which the model read only the start
  // Labels are matched by name. These the model does not have, so it gets each of them wrong.
  std::map<std::string, int64_t> unseen_labels = {};
  // For each row or word, the label and its probability; of a regression or an embedder, only a number.
  std::vector<std::pair<std::string, double>> answers = {};
  std::optional<metrics::Calibration> calibration = {};  // of a classifier: what would suit these rows best

  const Findings::Score& score(std::string_view name) const;  // such as "accuracy". Fails if there is none
};

}  // namespace heed::train
