#include <heed/apps/cli/training_display.h>
#include <heed/apps/train/findings.h>
#include <heed/data/text/unicode.h>

#include <algorithm>
#include <cmath>

namespace heed::cli {
namespace {

constexpr double kSecondsBetweenBars = 0.1;
constexpr double kSecondsBetweenLines = 15;
constexpr int64_t kStepsInSmoothLoss = 20;
constexpr int64_t kWidestBar = 30;

std::string as_clock(double seconds) {
  const int64_t whole = std::llround(std::min(seconds, 1e12));
  if (whole < 3600) return fmt::format("{}:{:02}", whole / 60, whole % 60);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

}  // namespace

TrainingDisplay::TrainingDisplay(std::function<void(int64_t)> introduce, std::function<void()> on_save)
    : introduce_(std::move(introduce)), on_save_(std::move(on_save)), on_terminal_(is_smart_terminal(stderr)) {}

void TrainingDisplay::started(const train::Settings& /*settings*/, int64_t step) {
  defer_interrupt_.emplace();
  introduce_(step);
  since_start_ = since_shown_ = {};
}

void TrainingDisplay::stepped(const train::Progress& progress) {
  progress_ = progress;
  tokens_seen_ += progress.last.tokens;
  smooth_loss_ += (progress.last.loss - smooth_loss_) / std::min(++steps_seen_, kStepsInSmoothLoss);
  if (since_shown_.seconds() < (on_terminal_ ? kSecondsBetweenBars : kSecondsBetweenLines)) return;
  on_terminal_ ? draw_bar() : note("{}", status());
  since_shown_ = {};
}

void TrainingDisplay::scored(const std::string& name, double score) {
  score_ = fmt::format("  {} {:.3f}", translated(name), score);
}

void TrainingDisplay::validated(int64_t step, double loss, bool is_best) {
  if (step == 0) {
    note("Before training: validation {}{}", train::loss_text(loss, 3), score_);
    since_start_ = since_shown_ = {};
    return;
  }
  const std::string training =
      on_terminal_ ? tr("step {}  loss {}", step, train::loss_text(smooth_loss_, 3)) : status();
  note("{}  validation {}{}{}", training, train::loss_text(loss, 3), score_,
       !is_best         ? ""
       : score_.empty() ? translated(" (best)")
                        : translated(" (kept)"));
  if (on_terminal_) draw_bar();
  since_shown_ = {};
}

void TrainingDisplay::ended() {
  erase_status();
  defer_interrupt_.reset();
}

std::string TrainingDisplay::status() const {
  return tr("{:3.0f}%  step {}  loss {}  {} tokens/s  {} left", std::floor(100 * progress_.share_done), progress_.step,
            train::loss_text(smooth_loss_, 3), with_commas(std::llround(tokens_seen_ / since_start_.seconds())),
            as_clock(progress_.seconds_left));
}

// A line that wrapped could not be erased, so the bar shrinks to fit, and then the text loses the step and speed.
void TrainingDisplay::draw_bar() {
  const int64_t columns = terminal_columns(stderr) - 1;
  const std::string brief = tr("loss {}  {} left", train::loss_text(smooth_loss_, 3), as_clock(progress_.seconds_left));
  const std::string text =
      data::count_characters(status()) <= columns ? status() : std::string(data::start_of(brief, columns));
  const int64_t room = std::clamp<int64_t>((columns - data::count_characters(text) - 1) / 10 * 10, 0, kWidestBar);
  std::string bar;
  for (int64_t cell = 0; cell < room; ++cell) bar += cell + 0.5 < progress_.share_done * room ? "█" : "░";
  show_status(bar + (room > 0 ? " " : "") + text);
}

}  // namespace heed::cli
