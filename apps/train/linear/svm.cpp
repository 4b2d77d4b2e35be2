#include <heed/apps/train/linear/svm.h>
#include <heed/autograd/create.h>
#include <heed/autograd/ops.h>

namespace heed::train {

// By conjugate gradients (Polak and Ribiere). A vector X^T v is held as v, and `x_v` is X X^T v, so that the dot
// product of two such vectors is sum(u * x_v).
SvmFit fit_svms(const std::function<Tensor(const Tensor&)>& gram, const Tensor& targets, const Tensor& costs,
                Margin margin) {
  constexpr int kMostIterations = 60, kNewtonSteps = 2;
  constexpr double kTiny = 1e-20, kTolerance = 0.01;
  const auto dot = [](const Tensor& u, const Tensor& x_v) { return sum(u * x_v, 0); };
  const Tensor twice_costs = 2 * costs, nothing = zeros(targets.shape());
  // The loss is curvature * (score - target)^2 / 2, where only rows within the margin have any.
  const auto curvature_at = [&](const Tensor& scores) {
    return margin == Margin::none ? twice_costs : where(scores * targets < 1, twice_costs, 0);
  };

  Tensor a = nothing, scores = nothing, direction = nothing, x_direction = nothing, last_gradient = nothing;
  Tensor last_squares = ones({targets.shape(1)});
  for (int iteration = 0; iteration < kMostIterations; ++iteration) {
    Tensor curvature = curvature_at(scores);
    const Tensor gradient = curvature * (scores - targets) + a, x_gradient = gram(gradient);
    const Tensor squares = dot(gradient, x_gradient);
    // w is at most |gradient| from the best one.
    if (sum(squares).item() <= kTolerance * sum(dot(a, scores)).item()) break;
    const Tensor carried = relu(squares - dot(last_gradient, x_gradient)) / (last_squares + kTiny);
    direction = carried * direction - gradient, x_direction = carried * x_direction - x_gradient;
    last_gradient = gradient, last_squares = squares;

    const Tensor direction_squares = dot(direction, x_direction);
    for (int newton = 0; newton < kNewtonSteps; ++newton) {
      if (newton > 0) curvature = curvature_at(scores);
      const Tensor pull = curvature * x_direction;
      const Tensor slope = dot(pull, scores - targets) + dot(a, x_direction);
      const Tensor step = -slope / (dot(pull, x_direction) + direction_squares + kTiny);
      a = a + step * direction, scores = scores + step * x_direction;
    }
  }
  return {a, scores};
}

}  // namespace heed::train
