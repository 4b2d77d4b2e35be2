// Whether probabilities can be taken at their word: of the answers given at 80%, four in five should be right.
#pragma once

#include <cstdint>
#include <vector>

namespace heed::metrics {

struct Calibration {
  double scale = 1;                 // of the logits: one over the temperature
  double loss = 0;                  // the mean cross-entropy with it; only of Calibrator
  std::vector<double> shifts = {};  // then added to each logit, if there are any
};

// How firmly the scale is held at 1, as the precision of a normal prior on its logarithm. The first weighs about as
// much as thirty rows do, and the second as one.
inline constexpr double kTrainedScale = 10, kUnknownScale = 0.3;

// Temperature scaling. It changes no answer.
class Calibrator {
 public:
  bool has_room() const;  // it keeps about a million logits, and ignores further rows
  void add(const std::vector<double>& logits, int64_t right);
  Calibration fit(double firmness) const;

 private:
  std::vector<std::vector<float>> rows_;  // less their largest
  std::vector<int64_t> right_;
};

// The same for logits that are not a softmax's. Both lists hold row after row, and `shifts` says whether there may be
// any. Platt scaling, with one scale for all labels.
Calibration calibrate_sigmoids(const std::vector<float>& logits, const std::vector<float>& targets, int64_t labels,
                               double firmness, bool shifts);
// The least-squares line.
Calibration calibrate_scores(const std::vector<float>& scores, const std::vector<float>& targets, double firmness,
                             bool shifts);

// What comes of trusting only the answers whose probability reaches a threshold.
struct Coverage {
  double threshold;
  double share;     // of the answers
  double accuracy;  // among those
};

struct MarkedAnswer {
  double probability;
  bool is_right;
};

// From 0 to 0.99, while any answer is left.
std::vector<Coverage> coverage_by_threshold(const std::vector<MarkedAnswer>& answers);

}  // namespace heed::metrics
