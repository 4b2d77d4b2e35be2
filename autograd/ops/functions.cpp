#include <heed/autograd/detail/op.h>

#include <numbers>

namespace heed {

using namespace detail;

Tensor abs(const Tensor& x) {
  constexpr Op kOp{"abs", "y = |x|", "dx = dy * sign(x)"};
  return record(kOp, unary(Unary::abs, x), {{x, [x = Saved(x)](Dy dy) { return dy * ((x() > 0) - (x() < 0)); }}});
}

Tensor exp(const Tensor& x) {
  constexpr Op kOp{"exp", "y = e^x", "dx = dy * y"};
  const Tensor y = unary(Unary::exp, x);
  return record(kOp, y, {{x, [y = Saved(y)](Dy dy) { return dy * y(); }}});
}

Tensor log(const Tensor& x) {
  constexpr Op kOp{"log", "y = ln(x)", "dx = dy / x"};
  return record(kOp, unary(Unary::log, x), {{x, [x = Saved(x)](Dy dy) { return dy / x(); }}});
}

Tensor sqrt(const Tensor& x) {
  constexpr Op kOp{"sqrt", "y = sqrt(x)", "dx = dy / (2y)"};
  const Tensor y = unary(Unary::sqrt, x);
  return record(kOp, y, {{x, [y = Saved(y)](Dy dy) { return dy / (2 * y()); }}});
}

Tensor sin(const Tensor& x) {
  constexpr Op kOp{"sin", "y = sin(x)", "dx = dy * cos(x)"};
  return record(kOp, unary(Unary::sin, x), {{x, [x = Saved(x)](Dy dy) { return dy * cos(x()); }}});
}

Tensor cos(const Tensor& x) {
  constexpr Op kOp{"cos", "y = cos(x)", "dx = -dy * sin(x)"};
  return record(kOp, unary(Unary::cos, x), {{x, [x = Saved(x)](Dy dy) { return -dy * sin(x()); }}});
}

Tensor erf(const Tensor& x) {
  constexpr Op kOp{"erf", "y = erf(x)", "dx = dy * 2 / sqrt(pi) * e^(-x^2)"};
  return record(kOp, unary(Unary::erf, x),
                {{x, [x = Saved(x)](Dy dy) { return dy * (2 * std::numbers::inv_sqrtpi) * exp(-square(x())); }}});
}

}  // namespace heed
