#include <heed/apps/train/metrics/correlation.h>
#include <heed/autograd/error.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace heed::metrics {
namespace {

// Sorts once, and then ranks any resample in one pass.
class Ranking {
 public:
  explicit Ranking(const std::vector<double>& values) : values_(values), order_(values.size()) {
    std::iota(order_.begin(), order_.end(), 0);
    std::sort(order_.begin(), order_.end(), [&](size_t a, size_t b) { return values[a] < values[b]; });
  }

  // Each value's rank, less the mean rank.
  std::vector<double> centred_ranks(const Draws& draws) const {
    const int64_t all = std::ssize(order_);
    std::vector<double> ranks(all);
    for (int64_t first = 0, end = 0, lower = 0; first < all; first = end) {
      int64_t equal = 0;
      while (end < all && values_[order_[end]] == values_[order_[first]]) equal += draws[order_[end++]];
      for (int64_t i = first; i < end; ++i) ranks[order_[i]] = static_cast<double>(2 * lower + equal - all) / 2;
      lower += equal;
    }
    return ranks;
  }

 private:
  const std::vector<double>& values_;
  std::vector<size_t> order_;
};

using Correlation = std::function<double(const Draws&)>;

double correlation(const std::vector<double>& x, const std::vector<double>& y, const Draws& draws) {
  const auto mean_of = [&](const std::vector<double>& values) {
    return std::inner_product(draws.begin(), draws.end(), values.begin(), 0.0) / static_cast<double>(draws.size());
  };
  const double x0 = mean_of(x), y0 = mean_of(y);
  double xy = 0, xx = 0, yy = 0;
  for (size_t i = 0; i < x.size(); ++i) {
    xy += draws[i] * (x[i] - x0) * (y[i] - y0);
    xx += draws[i] * (x[i] - x0) * (x[i] - x0);
    yy += draws[i] * (y[i] - y0) * (y[i] - y0);
  }
  return xx * yy > 0 ? xy / std::sqrt(xx * yy) : NAN;
}

Correlation correlate(const std::vector<double>& gold, const std::vector<double>& predicted, bool by_rank) {
  if (gold.size() != predicted.size()) {
    fail("{}: expected a prediction for each of {} scores, but got {}", by_rank ? "spearman" : "pearson", gold.size(),
         predicted.size());
  }
  for (size_t i = 0; i < gold.size(); ++i)
    if (std::isnan(gold[i]) || std::isnan(predicted[i])) return [](const Draws&) { return NAN; };
  if (!by_rank) return [&](const Draws& draws) { return correlation(gold, predicted, draws); };
  return [first = Ranking(gold), second = Ranking(predicted)](const Draws& draws) {
    return correlation(first.centred_ranks(draws), second.centred_ranks(draws), draws);
  };
}

Estimate estimate_correlation(int64_t rows, const Correlation& of) {
  const int64_t telling = std::max<int64_t>(0, rows - 2);  // any two rows give 1 or -1
  return bootstrap(rows, static_cast<double>(telling), {-1, 1}, of);
}

}  // namespace

double spearman(const std::vector<double>& gold, const std::vector<double>& predicted) {
  return correlate(gold, predicted, /*by_rank=*/true)(Draws(gold.size(), 1));
}

Estimate estimate_spearman(const std::vector<double>& gold, const std::vector<double>& predicted) {
  return estimate_correlation(std::ssize(gold), correlate(gold, predicted, /*by_rank=*/true));
}

double pearson(const std::vector<double>& gold, const std::vector<double>& predicted) {
  return correlate(gold, predicted, /*by_rank=*/false)(Draws(gold.size(), 1));
}

Estimate estimate_pearson(const std::vector<double>& gold, const std::vector<double>& predicted) {
  return estimate_correlation(std::ssize(gold), correlate(gold, predicted, /*by_rank=*/false));
}

}  // namespace heed::metrics
