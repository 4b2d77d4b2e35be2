#include <heed/autograd/detail/op.h>

namespace heed {

using namespace detail;

// -t ln(p) - (1 - t) ln(1 - p), arranged so that e^x cannot overflow.
Tensor binary_cross_entropy(const Tensor& logits, const Tensor& targets) {
  constexpr Op kOp{"binary_cross_entropy", "p = sigmoid(x), y = mean(-t ln(p) - (1 - t) ln(1 - p))",
                   "dx = dy * (p - t) / n"};
  expect_shape(kOp.name, "targets", targets, logits.shape());
  const Tensor y = unrecorded([&] { return mean(relu(logits) - logits * targets + log(1 + exp(-abs(logits)))); });
  const auto backward = [x = Saved(logits), t = Saved(targets)](Dy dy) {
    return dy * (sigmoid(x()) - t()) / static_cast<double>(t().size());
  };
  return record(kOp, y, {{logits, backward}, {targets, {}}});
}

Tensor mean_squared_error(const Tensor& x, const Tensor& targets) {
  constexpr Op kOp{"mean_squared_error", "y = mean((x - t)^2)", "dx = dy * 2 (x - t) / n"};
  expect_shape(kOp.name, "targets", targets, x.shape());
  const Tensor error = unrecorded([&] { return x - targets; });
  const auto backward = [e = Saved(error)](Dy dy) { return dy * 2 * e() / static_cast<double>(e().size()); };
  return record(kOp, unrecorded([&] { return mean(square(error)); }), {{x, backward}, {targets, {}}});
}

Tensor loss_for(ProblemType problem, const Tensor& logits, const Tensor& targets) {
  if (problem == ProblemType::single) return cross_entropy(logits, targets);
  return problem == ProblemType::multi ? binary_cross_entropy(logits, targets) : mean_squared_error(logits, targets);
}

static Tensor row_lengths(const Tensor& x) {
  constexpr double kLeastSquares = 1e-24;
  return sqrt(maximum(sum(square(x), -1, Axis::keep), kLeastSquares));
}

Tensor to_unit_length(const Tensor& x) { return x / row_lengths(x); }

Tensor cosine_similarity(const Tensor& a, const Tensor& b) {
  constexpr Op kOp{"cosine", "y = sum(a * b) / (|a| |b|)",
                   "da = dy * (b / |b| - y * a / |a|) / |a|, db = dy * (a / |a| - y * b / |b|) / |b|"};
  expect_shape(kOp.name, "b", b, a.shape());
  const Tensor y = unrecorded([&] { return sum(to_unit_length(a) * to_unit_length(b), -1, Axis::keep); });
  const auto backward = [&](const Tensor& own, const Tensor& other) {
    return [own = Saved(own), other = Saved(other), y = Saved(y)](Dy dy) {
      return dy * (to_unit_length(other()) - y() * to_unit_length(own())) / row_lengths(own());
    };
  };
  return record(kOp, y, {{a, backward(a, b)}, {b, backward(b, a)}});
}

}  // namespace heed
