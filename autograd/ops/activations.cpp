#include <heed/autograd/detail/op.h>
#include <heed/autograd/kernels/activations.h>

namespace heed {

using namespace detail;

Tensor relu(const Tensor& x) {
  constexpr Op kOp{"relu", "y = max(x, 0)", "dx = dy where x > 0, else 0"};
  return record(kOp, unary(Unary::relu, x), {{x, [x = Saved(x)](Dy dy) { return where(x() > 0, dy, 0); }}});
}

Tensor gelu(const Tensor& x) {
  constexpr Op kOp{"gelu", "y = x * cdf(x), of the normal distribution", "dx = dy * (cdf(x) + x * pdf(x))"};
  const auto gradient = [x = Saved(x)](Dy dy) {
    const Tensor cdf = (1 + erf(x() / std::numbers::sqrt2)) / 2;
    const Tensor pdf = kernels::kNormalPeak * exp(-square(x()) / 2);
    return dy * (cdf + x() * pdf);
  };
  return record(kOp, unary(Unary::gelu, x), {{x, gradient}});
}

Tensor gelu_tanh(const Tensor& x) {
  constexpr Op kOp{"gelu_tanh", "y = x * (1 + t) / 2, t = tanh(u), u = sqrt(2 / pi) * (x + 0.044715 x^3)",
                   "dx = dy * (1 + t + x * (1 - t^2) * du/dx) / 2"};
  const auto gradient = [x = Saved(x)](Dy dy) {
    using kernels::kGeluCubic, kernels::kGeluScale;
    const Tensor t = tanh(kGeluScale * x() * (1 + kGeluCubic * square(x())));
    const Tensor du_dx = kGeluScale * (1 + 3 * kGeluCubic * square(x()));
    return dy * (1 + t + x() * (1 - square(t)) * du_dx) / 2;
  };
  return record(kOp, unary(Unary::gelu_tanh, x), {{x, gradient}});
}

Tensor silu(const Tensor& x) {
  constexpr Op kOp{"silu", "y = x * s, s = sigmoid(x)", "dx = dy * s * (1 + x * (1 - s))"};
  const auto gradient = [x = Saved(x)](Dy dy) {
    const Tensor s = sigmoid(x());
    return dy * s * (1 + x() * (1 - s));
  };
  return record(kOp, unary(Unary::silu, x), {{x, gradient}});
}

Tensor tanh(const Tensor& x) {
  constexpr Op kOp{"tanh", "y = tanh(x)", "dx = dy * (1 - y^2)"};
  const Tensor y = unary(Unary::tanh, x);
  return record(kOp, y, {{x, [y = Saved(y)](Dy dy) { return dy * (1 - square(y())); }}});
}

Tensor sigmoid(const Tensor& x) {
  constexpr Op kOp{"sigmoid", "y = 1 / (1 + e^-x)", "dx = dy * y * (1 - y)"};
  const Tensor y = unary(Unary::sigmoid, x);
  return record(kOp, y, {{x, [y = Saved(y)](Dy dy) { return dy * y() * (1 - y()); }}});
}

Tensor activate(const Tensor& x, Activation activation) {
  switch (activation) {
    case Activation::none: break;
    case Activation::relu: return relu(x);
    case Activation::gelu: return gelu(x);
    case Activation::gelu_tanh: return gelu_tanh(x);
    case Activation::silu: return silu(x);
    case Activation::tanh: return tanh(x);
  }
  return x;
}

}  // namespace heed
