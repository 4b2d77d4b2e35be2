#pragma once

#include <cstdint>

namespace heed::optim {

enum class Decay { none, linear, cosine };

// The learning rate at each step: it climbs to its peak, holds, then falls to its floor at the end of the run.
struct Schedule {
  double peak = 1e-3;
  int64_t steps = 0;   // of the whole run
  int64_t warmup = 0;  // steps of climbing
  Decay decay = Decay::cosine;
  int64_t decay_start = 0;  // the step where the fall begins, if that is after the warm-up
  double floor = 0;

  double operator()(int64_t step) const;  // steps count from 0
};

}  // namespace heed::optim
