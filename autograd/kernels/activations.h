// The activations on one number.
#pragma once

#include <heed/autograd/ops/activations.h>

#include <cmath>
#include <numbers>

namespace heed::kernels {

// gelu_tanh(x) = x sigmoid(2u), where u = kGeluScale (x + kGeluCubic x^3).
inline constexpr double kGeluScale = std::numbers::sqrt2 * std::numbers::inv_sqrtpi, kGeluCubic = 0.044715;
inline constexpr double kNormalPeak = kGeluScale / 2;  // 1 / sqrt(2 pi)

inline double logistic(double x) { return 1 / (1 + std::exp(-x)); }

struct Activated {
  double value, slope;
};

inline Activated activated(Activation activation, double x) {
  switch (activation) {
    case Activation::none: break;
    case Activation::relu: return {x < 0 ? 0 : x, x > 0 ? 1.0 : 0.0};
    case Activation::gelu: {
      const double below = std::erfc(-x / std::numbers::sqrt2) / 2;
      return {x * below, below + x * kNormalPeak * std::exp(-x * x / 2)};
    }
    case Activation::gelu_tanh: {
      const double s = logistic(2 * kGeluScale * (x + kGeluCubic * x * x * x));
      return {x * s, s + x * s * (1 - s) * 2 * kGeluScale * (1 + 3 * kGeluCubic * x * x)};
    }
    case Activation::silu: {
      const double s = logistic(x);
      return {x * s, s + x * s * (1 - s)};
    }
    case Activation::tanh: {
      const double t = std::tanh(x);
      return {t, 1 - t * t};
    }
  }
  return {x, 1};
}

}  // namespace heed::kernels
