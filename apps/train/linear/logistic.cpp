#include <heed/apps/train/linear/logistic.h>
#include <heed/autograd/autograd.h>

#include <cmath>
#include <deque>

namespace heed::train {
namespace {

struct Point {
  Tensor x, gradient;
  double value;
};

double dot(const Tensor& a, const Tensor& b) { return sum(a * b).item(); }

// L-BFGS: how the gradient changed over the last few moves stands in for the curvature.
Tensor minimize(const std::function<Tensor(const Tensor&)>& function, const Tensor& start) {
  constexpr int kMostIterations = 150, kMostHalvings = 20;
  constexpr size_t kRemembered = 8;
  constexpr double kTolerance = 1e-5;
  const auto point_at = [&](const Tensor& x) {
    const Tensor at = variable(x), value = function(at);
    value.backward();
    return Point{x, at.grad(), value.item()};
  };
  std::deque<std::pair<Tensor, Tensor>> history;  // a move and that change, the latest first
  Point here = point_at(start);
  for (int iteration = 0; iteration < kMostIterations; ++iteration) {
    Tensor direction = -here.gradient;
    std::vector<double> shares;
    for (const auto& [move, change] : history)
      direction = direction - change * shares.emplace_back(dot(move, direction) / dot(move, change));
    direction = direction * (history.empty() ? 1 / std::sqrt(1 + dot(direction, direction))
                                             : dot(history[0].first, history[0].second) /
                                                   dot(history[0].second, history[0].second));
    for (size_t i = history.size(); i-- > 0;) {
      const auto& [move, change] = history[i];
      direction = direction + move * (shares[i] - dot(change, direction) / dot(move, change));
    }

    Point next = point_at(here.x + direction);
    for (int halvings = 0; !(next.value < here.value) && halvings < kMostHalvings; ++halvings)
      next = point_at(here.x + (direction = direction / 2));
    if (!(next.value < here.value)) break;
    const bool has_converged = iteration > 2 && here.value - next.value < kTolerance * here.value;
    if (const Tensor change = next.gradient - here.gradient; dot(direction, change) > 0)
      history.emplace_front(direction, change);
    if (history.size() > kRemembered) history.pop_back();
    here = next;
    if (has_converged) break;
  }
  return here.x;
}

}  // namespace

LinearFit fit_linear(const Tensor& features, const Tensor& targets, ProblemType problem, int64_t labels,
                     bool has_bias) {
  constexpr double kCost = 5, kTiny = 1e-30;
  const UsePrecision exact(Precision::f32);
  const int64_t rows = features.shape(0), width = features.shape(1);
  const double shifts = has_bias ? 1 : 0, length = std::sqrt(sum_of_squares(features).item() / rows + kTiny);
  const Tensor centre = mean(features, 0) * shifts, x = (features - centre) / length;
  const bool has_scores = problem == ProblemType::regression;
  const double level = has_scores ? mean(targets).item() * shifts : 0;
  const double unit = has_scores ? std::sqrt(mean(square(targets - level)).item() + kTiny) : 1;
  const Tensor wanted = has_scores ? (targets - level) / unit : targets;

  // The last row is the bias. Every row of the data pulls on it, so it takes shorter steps.
  const double terms = static_cast<double>(rows * (problem == ProblemType::multi ? labels : 1));
  const double bias_scale = shifts / std::sqrt(std::sqrt(width));
  const auto objective = [&](const Tensor& layer) {
    const Tensor weight = slice(layer, 0, 0, width), logits = matmul(x, weight) + select(layer, 0, width) * bias_scale;
    return loss_for(problem, logits, wanted) * (kCost * terms) + sum(square(weight)) / 2;
  };
  const Tensor layer = minimize(objective, zeros({width + 1, labels}));
  const Tensor weight = transpose(slice(layer, 0, 0, width)) * (unit / length);
  return {weight, select(layer, 0, width) * (bias_scale * unit) + level - sum(weight * centre, 1)};
}

}  // namespace heed::train
