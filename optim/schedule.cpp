#include <heed/optim/schedule.h>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace heed::optim {

double Schedule::operator()(int64_t step) const {
  const auto share = [](int64_t part, int64_t whole) { return static_cast<double>(part) / static_cast<double>(whole); };
  if (step < warmup) return peak * share(step + 1, warmup);
  const int64_t start = std::max(warmup, decay_start);
  if (decay == Decay::none || step < start) return peak;

  const double done = step < steps ? share(step - start, steps - start) : 1;
  const double left = decay == Decay::linear ? 1 - done : (1 + std::cos(std::numbers::pi * done)) / 2;
  return floor + (peak - floor) * left;
}

}  // namespace heed::optim
