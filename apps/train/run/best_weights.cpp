#include <heed/apps/train/run/checkpoint.h>

#include <algorithm>
#include <cmath>

namespace heed::train {
namespace {

// Of scores that only noise tells apart the latest wins: it has learned longest. But a model that was given is never
// traded for one that measures worse.
bool ties_with_highest(const Checkpoint& state, double score, const Validation& validation) {
  const bool is_below_start =
      score < state.start_score || (score == state.start_score && validation.loss > state.start_loss);
  return score >= state.highest_score - validation.noise && !(state.settings.from && is_below_start);
}

}  // namespace

bool judge(Checkpoint& state, const Validation& validation) {
  const double score = validation.score.value_or(0);
  if (state.step == 0) {
    state.start_loss = validation.loss;
    state.start_score = state.highest_score = score;
  }
  state.last_loss = validation.loss;
  const bool improved = state.best_weights.empty() ||
                        (validation.score ? score > state.highest_score : validation.loss < state.best_loss);
  state.highest_score = std::max(state.highest_score, score);
  state.stale_validations = improved ? 0 : state.stale_validations + 1;
  if (state.stale_validations == state.settings.patience) state.finished = true;
  const double gain = std::min(state.start_loss - validation.loss, score - state.start_score);
  if (state.step > 0 && validation.least_gain && gain < *validation.least_gain) return false;
  return improved || (validation.score && ties_with_highest(state, score, validation));
}

// Until a trained step has been validated, any is likelier to be of use than a random start.
bool model_is_the_best(const Checkpoint& state) {
  const bool has_compared =
      state.best_step > 0 || state.stale_validations > 0 || state.highest_score > state.start_score;
  return !state.best_weights.empty() && (has_compared || state.settings.from);
}

// The loss counts beside the score, since a classifier that has diverged to one answer may outscore a random one. The
// margin is for one that has only grown sure of itself.
bool has_learned(const Checkpoint& state) {
  const double most_loss = state.start_loss + std::abs(state.start_loss) + 1;
  const bool has_gained = state.best_step > 0, is_stable = state.last_loss <= most_loss;
  return state.best_loss <= most_loss && (state.finished ? has_gained || is_stable : has_gained && is_stable);
}

}  // namespace heed::train
