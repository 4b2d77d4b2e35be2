// Logistic regression, or ridge regression for scores: the linear layer that minimises
//
//   cost * (the problem's loss, summed over the rows)  +  |weight|^2 / 2,
//
// where the features are scaled to a mean squared length of 1.
#pragma once

#include <heed/autograd/problem.h>
#include <heed/autograd/tensor.h>

namespace heed::train {

struct LinearFit {
  Tensor weight, bias;  // [labels, width] and [labels]
};

// `features` is [rows, width], and `targets` are as loss_for() takes them.
LinearFit fit_linear(const Tensor& features, const Tensor& targets, ProblemType problem, int64_t labels, bool has_bias);

}  // namespace heed::train
