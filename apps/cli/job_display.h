#pragma once

#include <heed/apps/cli/output.h>
#include <heed/apps/train/stopwatch.h>
#include <heed/data/long_job.h>

namespace heed::cli {

// While it lives, a pass over a corpus that takes some seconds shows its progress: in one line that is redrawn on a
// terminal, and in a line now and then in a log.
class JobDisplay final : public data::JobWatcher {
  void job_began() override { since_shown_ = {}; }
  void job_advanced(std::string_view what, int64_t done, int64_t total) override {
    if (since_shown_.seconds() < (redraws_ ? 0.5 : 10)) return;
    what = translated(what);
    const std::string line = total > 0 ? fmt::format("{}: {}%", what, 100 * done / total)
                                       : fmt::format("{}: {} MB", what, with_commas(done / 1'000'000));
    redraws_ ? show_status(line) : note("{}", line);
    since_shown_ = {};
  }
  void job_ended() override { erase_status(); }

  bool redraws_ = is_smart_terminal(stderr);
  train::Stopwatch since_shown_;
};

}  // namespace heed::cli
