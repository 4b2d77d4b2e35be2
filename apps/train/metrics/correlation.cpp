#include <heed/apps/train/metrics/correlation.h>
#include <heed/autograd/error.h>

#include <algorithm>
#include <cmath>
#include <limits>

namespace heed::metrics {
namespace {

// Each value's rank, less the mean rank.
std::vector<double> centred_ranks(const std::vector<double>& values) {
  std::vector<double> sorted = values;
  std::sort(sorted.begin(), sorted.end());
  std::vector<double> ranks;
  ranks.reserve(values.size());
  for (const double value : values) {
    const auto [first, last] = std::equal_range(sorted.begin(), sorted.end(), value);
    ranks.push_back(static_cast<double>((first - sorted.begin()) - (sorted.end() - last)) / 2);
  }
  return ranks;
}

}  // namespace

double spearman(const std::vector<double>& gold, const std::vector<double>& predicted) {
  if (gold.size() != predicted.size())
    fail("spearman: expected a prediction for each of {} scores, but got {}", gold.size(), predicted.size());
  constexpr double kUndefined = std::numeric_limits<double>::quiet_NaN();
  for (size_t i = 0; i < gold.size(); ++i)
    if (std::isnan(gold[i]) || std::isnan(predicted[i])) return kUndefined;
  const std::vector<double> x = centred_ranks(gold);
  const std::vector<double> y = centred_ranks(predicted);
  double xy = 0;
  double xx = 0;
  double yy = 0;
  for (size_t i = 0; i < x.size(); ++i) {
    xy += x[i] * y[i];
    xx += x[i] * x[i];
    yy += y[i] * y[i];
  }
  return xx * yy > 0 ? xy / std::sqrt(xx * yy) : kUndefined;
}

}  // namespace heed::metrics
