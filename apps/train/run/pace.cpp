#include <heed/apps/train/run/pace.h>
#include <heed/optim/schedule.h>

#include <algorithm>
#include <cmath>

namespace heed::train {
namespace {

constexpr double kHoldShare = 0.4;    // of the run, before the rate falls
constexpr double kFloorShare = 0.01;  // of the peak, where the fall ends
constexpr int64_t kEndless = int64_t{1} << 50;

// Machines are noisy, and a time limit is a promise.
constexpr double kClosingMargin = 1.3;
constexpr double kUsableShareOfTime = 0.985;

}  // namespace

Pace::Pace(Settings settings, const LoopOptions& options, double earlier_seconds)
    : settings_(std::move(settings)),
      stopwatch_(options.stopwatch),
      earlier_seconds_(earlier_seconds),
      spare_seconds_(options.spare_seconds),
      most_steps_(settings_.steps.value_or(kEndless)),
      follows_clock_(settings_.time.has_value()) {
  // Once the clock or a plateau has laid out the fall, a resumed run follows it to its end, and so is the same each
  // time.
  if ((earlier_seconds > 0 || settings_.plateau) && settings_.decay_start && settings_.decay_steps) {
    most_steps_ = std::min(most_steps_, *settings_.decay_start + *settings_.decay_steps);
    follows_clock_ = false;
  }
}

double Pace::rate(int64_t step) const {
  const double peak = settings_.lr.value_or(optim::Schedule().peak);
  const int64_t warmup = settings_.warmup.value_or(0);
  const int64_t usual_start = follows_clock_ ? kEndless : std::llround(kHoldShare * most_steps_);
  const int64_t start = std::max(warmup, settings_.decay_start.value_or(usual_start));
  const int64_t end = start + settings_.decay_steps.value_or(std::max<int64_t>(1, most_steps_ - start));
  const optim::Schedule schedule{.peak = peak,
                                 .steps = end,
                                 .warmup = warmup,
                                 .decay = optim::Decay::linear,
                                 .decay_start = start,
                                 .floor = kFloorShare * peak};
  return step < end ? schedule(step) : schedule.floor;
}

bool Pace::ends_after(int64_t steps_done, double closing_seconds) {
  const double now = seconds();
  if (++steps_timed_ == 0) first_step_end_ = now;
  const double step_seconds = steps_timed_ > 0 ? (now - first_step_end_) / steps_timed_ : 0;

  share_done_ = std::min(1.0, static_cast<double>(steps_done) / most_steps_);
  seconds_left_ = std::max<int64_t>(0, most_steps_ - steps_done) * step_seconds + closing_seconds;
  if (!follows_clock_) return steps_done >= most_steps_;

  const double limit = settings_.time.value_or(0);
  const double left = kUsableShareOfTime * limit - spare_seconds_ - kClosingMargin * closing_seconds - now;
  const double trained = earlier_seconds_ + now - first_step_end_;
  const double share_of_time = left > 0 ? trained / (trained + left) : 1;
  share_done_ = std::max(share_done_, share_of_time);
  seconds_left_ = std::max(0.0, settings_.steps ? std::min(seconds_left_, limit - now) : limit - now);

  const bool warmed_up = steps_done >= settings_.warmup.value_or(0);
  if (!settings_.decay_start && warmed_up && share_done_ >= kHoldShare && step_seconds > 0) {
    const double steps_left = std::min<double>(most_steps_ - steps_done, left / step_seconds);
    settings_.decay_start = steps_done;
    settings_.decay_steps = std::max<int64_t>(1, std::llround(steps_left));
  }
  return steps_done >= most_steps_ || left < kClosingMargin * step_seconds;
}

void Pace::wind_down(int64_t steps_done) {
  const bool holds = steps_done >= settings_.warmup.value_or(0) && steps_done <= std::llround(kHoldShare * most_steps_);
  if (!holds || settings_.decay_start || settings_.decay_steps) return;
  const int64_t fall = std::llround(steps_done / kHoldShare) - steps_done;
  settings_.decay_start = steps_done, settings_.decay_steps = fall;
  most_steps_ = steps_done + fall;
}

Settings Pace::without_clock(int64_t steps) const {
  Settings repeat = settings_;
  if (repeat.time) repeat.decay_start = repeat.decay_start.value_or(steps);
  repeat.steps = steps;
  repeat.time.reset();
  repeat.epochs.reset();
  return repeat;
}

}  // namespace heed::train
