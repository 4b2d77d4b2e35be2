// Which choice of each prediction came true. That rests on a finding, so another seed may leave it open.
#include <heed/apps/explain/lessons/wording.h>

#include <algorithm>

namespace heed::explain::lessons {
namespace {

struct Prediction {
  std::string_view lesson, figure;
  size_t choice;
  std::string_view finding = {};  // none, if it is a matter of arithmetic
  Verdict verdict = Verdict::agrees;
};

constexpr Prediction kPredictions[] = {
    {"gradient", "nudge", 0, "slope"},
    {"gradient", "far", 2, "nearby"},
    {"gradient", "descent", 1, "descends"},
    {"flies", "time", 1},
    {"flies", "looks", 2, "senses"},
    {"projections", "none", 1, "itself"},
    {"projections", "right", 2, "never", Verdict::contradicts},
    {"scale", "largest", 2, "sharp"},
    {"scale", "loss", 1, "slower"},
    {"heads", "looks", 1, "differ"},
    {"heads", "right", 1, "never", Verdict::contradicts},
    {"heads", "values", 0, "values"},
    {"masks", "encoder", 0},
    {"masks", "padding", 1, "padding"},
    {"masks", "right", 1, "cheats"},
    {"masks", "ways", 3, "needs_mask", Verdict::contradicts},
    {"positions", "twins", 0, "blind"},
    {"positions", "right", 1, "causal", Verdict::contradicts},
    {"feed-forward", "mixed", 0, "blind"},
    {"feed-forward", "right", 2, "combines"},
    {"feed-forward", "learned", 2, "only", Verdict::contradicts},
    {"residual", "gradient", 1, "merges"},
    {"residual", "loss", 2, "order"},
    {"residual", "slowly", 1, "gentle"},
    {"cls", "depth", 1, "reaches"},
    {"cls", "hidden", 1, "needs"},
    {"families", "label", 1, "understands", Verdict::contradicts},
    {"families", "continue", 1, "writes", Verdict::contradicts},
    {"families", "translate", 2, "translates", Verdict::unclear},
};

}  // namespace

std::optional<size_t> Wording::came_true(const Figure& figure) const {
  for (const Prediction& each : kPredictions) {
    if (!run_.model.empty() || each.lesson != run_.lesson->name || each.figure != figure.key) continue;
    const auto settles = [&](const Finding& found) {
      return found.key == each.finding && found.verdict == each.verdict;
    };
    if (each.finding.empty() || std::ranges::any_of(run_.result.findings, settles)) return each.choice;
  }
  return {};
}

}  // namespace heed::explain::lessons
