// Compares the gradients of a backward pass with finite differences: (f(x + h) - f(x - h)) / 2h.
#pragma once

#include <heed/autograd/random.h>
#include <heed/autograd/tensor.h>

#include <functional>

namespace heed {

struct GradientCheckOptions {
  double step = 1e-6;       // h
  double tolerance = 1e-5;  // on GradientCheck::error
  int64_t elements = 0;     // how many of each variable to check; 0 checks all
  uint64_t seed = kDefaultSeed;
};

struct GradientCheck {
  std::string name;
  bool passed = false;
  int64_t elements = 0;  // that were checked
  double error = 0;      // the largest difference, relative to the size of the gradient
  // The element with that difference:
  std::vector<int64_t> index = {};
  double analytic = 0, numeric = 0;
};

// `function` computes any tensor from the f64 `variables`, which it has captured. Each call of it gets the same random
// numbers. The variables keep their values and their gradients.
std::vector<GradientCheck> check_gradients(const std::function<Tensor()>& function, const NamedTensors& variables,
                                           const GradientCheckOptions& options = {});

}  // namespace heed
