#include <heed/apps/cli/job_display.h>
#include <heed/apps/cli/output.h>

#include <utility>

namespace heed::cli {

void JobDisplay::job_began() { since_shown_ = {}; }

void JobDisplay::job_advanced(std::string_view what, int64_t done, int64_t total) {
  constexpr double kSecondsOnTerminal = 0.5, kSecondsInLog = 10;
  if (since_shown_.seconds() < kSecondsOnTerminal) return;
  const bool redraws = is_smart_terminal(stderr);
  if (!redraws && since_shown_.seconds() < kSecondsInLog) return;
  const std::string line = total > 0 ? fmt::format("{}: {}%", what, 100 * done / total)
                                     : fmt::format("{}: {} MB", what, with_commas(done / 1'000'000));
  redraws ? fmt::print(stderr, "{}{}", kEraseLine, line) : note("{}", line);
  is_drawn_ = redraws;
  since_shown_ = {};
}

void JobDisplay::job_ended() {
  if (std::exchange(is_drawn_, false)) std::fputs(kEraseLine, stderr);
}

}  // namespace heed::cli
