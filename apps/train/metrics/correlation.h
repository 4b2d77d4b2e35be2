#pragma once

#include <heed/apps/train/metrics/interval.h>

#include <vector>

namespace heed::metrics {

// The correlation of the ranks, from -1 to 1. Equal values share their mean rank. It is NaN where one side does not
// vary, or holds a NaN.
double spearman(const std::vector<double>& gold, const std::vector<double>& predicted);
Estimate estimate_spearman(const std::vector<double>& gold, const std::vector<double>& predicted);

// The correlation of the values themselves.
double pearson(const std::vector<double>& gold, const std::vector<double>& predicted);
Estimate estimate_pearson(const std::vector<double>& gold, const std::vector<double>& predicted);

}  // namespace heed::metrics
