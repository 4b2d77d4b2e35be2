#include <heed/apps/train/metrics/calibration.h>
#include <heed/autograd/utility.h>

#include <algorithm>
#include <cmath>
#include <numeric>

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

// By Newton's method. Each shift meets only the scale, so the scale's move is found first.
Calibration calibrate_sigmoids(const std::vector<float>& logits, const std::vector<float>& targets, int64_t labels,
                               double firmness, bool shifts) {
  constexpr int kMostSteps = 25;
  constexpr double kTolerance = 1e-3, kLeastScale = 1e-3;
  Calibration fit{.scale = 0, .shifts = std::vector<double>(labels)};
  for (int step = 0; step < kMostSteps; ++step) {
    double slope = firmness * (fit.scale - 1), curvature = firmness;
    std::vector<double> slopes = transformed(fit.shifts, [&](double shift) { return firmness * shift; });
    std::vector<double> curvatures(labels, firmness), mixed(labels);
    for (size_t i = 0; i < logits.size(); ++i) {
      const size_t j = i % labels;
      const double x = logits[i], p = 1 / (1 + std::exp(-fit.scale * x - fit.shifts[j])), spread = p * (1 - p);
      slope += (p - targets[i]) * x, curvature += spread * x * x;
      slopes[j] += p - targets[i], curvatures[j] += spread, mixed[j] += spread * x;
    }
    for (int64_t j = 0; shifts && j < labels; ++j)
      slope -= mixed[j] * slopes[j] / curvatures[j], curvature -= mixed[j] * mixed[j] / curvatures[j];
    const double move = std::min(slope / curvature, fit.scale - kLeastScale);
    double largest = std::abs(move);
    fit.scale -= move;
    for (int64_t j = 0; shifts && j < labels; ++j) {
      const double shift = (slopes[j] - mixed[j] * move) / curvatures[j];
      fit.shifts[j] -= shift;
      largest = std::max(largest, std::abs(shift));
    }
    if (!(largest > kTolerance)) break;
  }
  if (!shifts) fit.shifts.clear();
  return fit;
}

Calibration calibrate_scores(const std::vector<float>& scores, const std::vector<float>& targets, double firmness,
                             bool shifts) {
  const auto rows = static_cast<double>(scores.size());
  const auto centre = [&](const auto& x) { return shifts ? std::accumulate(x.begin(), x.end(), 0.0) / rows : 0; };
  const double x0 = centre(scores), y0 = centre(targets);
  double xy = 0, xx = 0;
  for (size_t i = 0; i < scores.size(); ++i)
    xy += (scores[i] - x0) * (targets[i] - y0), xx += (scores[i] - x0) * (scores[i] - x0);
  // Scores of an unknown scale may be in any unit, so they have no say.
  const double trust = firmness <= kUnknownScale ? 1 : rows / (rows + 3 * firmness);
  const double scale = xx > 0 ? 1 + trust * (std::max(xy / xx, 0.0) - 1) : 1;
  if (!shifts) return {scale};
  return {.scale = scale, .shifts = {x0 + trust * (y0 - x0) - scale * x0}};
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
