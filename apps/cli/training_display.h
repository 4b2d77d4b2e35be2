#pragma once

#include <heed/apps/cli/interrupt.h>
#include <heed/apps/cli/output.h>
#include <heed/apps/train/observer.h>
#include <heed/apps/train/stopwatch.h>

#include <functional>

namespace heed::cli {

// Shows a run on standard error: a bar that is redrawn on a terminal, and a plain line now and then anywhere else.
// While the run has something to save, it turns Ctrl-C and SIGTERM into a request to stop.
class TrainingDisplay : public train::Observer {
 public:
  // `introduce` is called with the step that training starts from, and `on_save` after each save.
  explicit TrainingDisplay(
      std::function<void(int64_t)> introduce = [](int64_t) {}, std::function<void()> on_save = [] {});

  void warned(const std::string& message) override { report(Level::warning, message); }
  void started(const train::Settings& settings, int64_t step) override;
  void stepped(const train::Progress& progress) override;
  void scored(const std::string& name, double score) override;
  void validated(int64_t step, double loss, bool is_best) override;
  void saved(int64_t /*step*/) override { on_save_(); }
  void ended() override;
  bool wants_to_stop() override { return interrupt_requested(); }

 private:
  std::string status() const;
  void draw_bar();

  std::function<void(int64_t)> introduce_;
  std::function<void()> on_save_;
  std::optional<DeferInterrupt> defer_interrupt_;
  bool on_terminal_;

  train::Progress progress_;
  train::Stopwatch since_start_, since_shown_;
  int64_t steps_seen_ = 0, tokens_seen_ = 0;
  double smooth_loss_ = 0;
  std::string score_;  // of the last validation
};

}  // namespace heed::cli
