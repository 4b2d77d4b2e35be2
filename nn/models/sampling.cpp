#include <heed/autograd/error.h>
#include <heed/nn/models/sampling.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

namespace heed::nn {
namespace {

// A token's weight is its probability times some constant; a token that is ruled out weighs 0.
using Weights = std::vector<double>;

double total(const Weights& weights) { return std::accumulate(weights.begin(), weights.end(), 0.0); }

void keep_top_k(Weights& weights, int64_t k) {
  if (k == 0 || k >= std::ssize(weights)) return;
  Weights ranked = weights;
  std::nth_element(ranked.begin(), ranked.begin() + k - 1, ranked.end(), std::greater());
  for (double& weight : weights)
    if (weight < ranked[k - 1]) weight = 0;
}

void keep_top_p(Weights& weights, double p) {
  if (p == 1) return;
  std::vector<int32_t> ranked;
  for (int32_t id = 0; id < std::ssize(weights); ++id)
    if (weights[id] > 0) ranked.push_back(id);
  std::sort(ranked.begin(), ranked.end(),
            [&](int32_t a, int32_t b) { return weights[a] != weights[b] ? weights[a] > weights[b] : a < b; });

  const double enough = p * total(weights);
  double kept = 0;
  for (const int32_t id : ranked) {
    if (kept > 0 && kept >= enough) weights[id] = 0;
    kept += weights[id];
  }
}

void check_settings(const Sampling& sampling) {
  if (!std::isfinite(sampling.temperature) || sampling.temperature < 0)
    fail("sampling: the temperature must be at least 0, got {}", sampling.temperature);
  if (sampling.top_k < 0) fail("sampling: top_k must be at least 0, got {}", sampling.top_k);
  if (!(sampling.top_p >= 0 && sampling.top_p <= 1))
    fail("sampling: top_p must be from 0 to 1, got {}", sampling.top_p);
}

int32_t likeliest(std::span<const float> logits) {
  const auto best = std::max_element(logits.begin(), logits.end());
  const bool has_nan = std::any_of(logits.begin(), logits.end(), [](float logit) { return std::isnan(logit); });
  if (has_nan || best == logits.end() || std::isinf(*best))
    fail("sampling: expected finite logits, got {}. The weights may be damaged", has_nan ? "NaN" : "none that can win");
  return static_cast<int32_t>(best - logits.begin());
}

}  // namespace

std::vector<double> token_probabilities(std::span<const float> logits, const Sampling& sampling) {
  check_settings(sampling);
  const int32_t best = likeliest(logits);
  Weights weights(logits.size());
  if (sampling.temperature == 0) {
    weights[best] = 1;
    return weights;
  }

  // softmax(logits / temperature), measured from the best logit so that exp cannot overflow.
  for (size_t id = 0; id < logits.size(); ++id)
    weights[id] = std::exp((static_cast<double>(logits[id]) - logits[best]) / sampling.temperature);
  keep_top_k(weights, sampling.top_k);
  keep_top_p(weights, sampling.top_p);
  const double sum = total(weights);
  for (double& weight : weights) weight /= sum;
  return weights;
}

int32_t sample_token(std::span<const float> logits, const Sampling& sampling, RandomKey key) {
  // Lay the probabilities end to end, and see in whose stretch a uniform number falls.
  std::vector<double> ends = token_probabilities(logits, sampling);
  std::partial_sum(ends.begin(), ends.end(), ends.begin());
  return static_cast<int32_t>(std::upper_bound(ends.begin(), ends.end(), key.uniform() * ends.back()) - ends.begin());
}

}  // namespace heed::nn
