#include <heed/apps/train/metrics/calibration.h>
#include <heed/autograd/utility.h>

#include <algorithm>
#include <cmath>

namespace heed::metrics {

bool Calibrator::has_room() const {
  constexpr size_t kMostLogits = 1 << 20;
  return rows_.empty() || rows_.size() * rows_[0].size() < kMostLogits;
}

void Calibrator::add(const std::vector<double>& logits, int64_t right) {
  if (!has_room()) return;
  const double largest = std::ranges::max(logits);
  rows_.push_back(transformed(logits, [&](double logit) { return static_cast<float>(logit - largest); }));
  right_.push_back(right);
}

// By Newton's method on t = log(scale).
Calibration Calibrator::fit(double firmness) const {
  constexpr int kMostSteps = 40;
  constexpr double kTolerance = 1e-3;
  double t = 0;
  for (int step = 0;; ++step) {
    const double scale = std::exp(t);
    double loss = 0, slope = firmness * t, curvature = firmness;
    for (size_t i = 0; i < rows_.size(); ++i) {
      double total = 0, mean = 0, mean_square = 0;
      for (const double logit : rows_[i]) {
        const double z = scale * logit, weight = std::exp(z);
        total += weight, mean += weight * z, mean_square += weight * z * z;
      }
      mean /= total;
      const double right = scale * rows_[i][right_[i]];
      loss += std::log(total) - right, slope += mean - right, curvature += mean_square / total - mean * mean;
    }
    const double move = std::clamp(slope / curvature, -1.0, 1.0) * (step < kMostSteps / 4 ? 1 : 0.5);
    if (!(std::abs(move) > kTolerance) || step == kMostSteps)
      return {scale, loss / static_cast<double>(std::max<size_t>(rows_.size(), 1))};
    t -= move;
  }
}

std::vector<Coverage> coverage_by_threshold(const std::vector<MarkedAnswer>& answers) {
  std::vector<Coverage> table;
  for (const double threshold : {0.0, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99}) {
    double kept = 0, right = 0;
    for (const auto [probability, is_right] : answers)
      if (probability >= threshold) ++kept, right += is_right ? 1 : 0;
    if (kept > 0) table.push_back({threshold, kept / static_cast<double>(answers.size()), right / kept});
  }
  return table;
}

}  // namespace heed::metrics
