#pragma once

#include <heed/apps/train/loop.h>

namespace heed::train {

// The learning rate of each step, and which step is the last. The rate climbs, holds, then falls in a straight line.
// Under a time limit the clock decides three numbers: where the fall starts, how long it is, and where the run ends.
class Pace {
 public:
  // `earlier_seconds` were spent before the run was resumed.
  Pace(Settings settings, const LoopOptions& options, double earlier_seconds);

  double rate(int64_t step) const;

  // To be called after each step. Ending the run would take `closing_seconds`.
  bool ends_after(int64_t steps_done, double closing_seconds);
  // If the rate still holds, it falls from here on, as if the run had been planned that much shorter.
  void wind_down(int64_t steps_done);

  double seconds() const { return earlier_seconds_ + stopwatch_.seconds(); }
  double share_done() const { return share_done_; }
  double seconds_left() const { return seconds_left_; }

  // With what the clock has decided so far.
  const Settings& settings() const { return settings_; }
  Settings without_clock(int64_t steps) const;

 private:
  Settings settings_;
  Stopwatch stopwatch_;
  double earlier_seconds_, spare_seconds_;
  int64_t most_steps_;
  bool follows_clock_;

  // The first step of this process is slow and is left out of the mean.
  int64_t steps_timed_ = -1;
  double first_step_end_ = 0;
  double share_done_ = 0, seconds_left_ = 0;
};

}  // namespace heed::train
