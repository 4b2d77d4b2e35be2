#include <heed/apps/train/findings.h>
#include <heed/autograd/translation.h>
#include <heed/data/text/strings.h>

namespace heed::train {
namespace {

bool is_out_of_100(const Findings::Score& score) { return score.name == "bleu" || score.name == "chrf"; }

}  // namespace

std::string loss_text(double loss, int decimals) {
  const bool is_plain = loss == 0 || (std::abs(loss) >= 1e-4 && std::abs(loss) < 1e4);
  return is_plain ? fmt::format("{:.{}f}", loss, decimals) : fmt::format("{:.3g}", loss);
}

std::string value_text(const Findings::Score& score) {
  if (score.name == "rmse") return loss_text(score.value, 4);  // in the data's own unit
  return fmt::format("{:.{}f}", score.value, is_out_of_100(score) ? 1 : 3);
}

std::string uncertainty_text(const Findings::Score& score) {
  const auto [low, high] = score.interval;
  std::string count = tr("on {}", data::count_of(score.count, score.noun));
  if (std::isnan(low)) return count;
  // A narrower interval needs more digits for its ends to differ.
  const int digits = is_out_of_100(score) ? 1 : high - low >= 0.1 ? 2 : high - low >= 0.002 ? 3 : 4;
  return tr("95% interval {:.{}f} to {:.{}f}, {}", low, digits, high, digits, count);
}

}  // namespace heed::train
