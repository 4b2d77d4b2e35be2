// Losses other than cross_entropy(). Their targets have the shape of the first argument, and get no gradient.
#pragma once

#include <heed/autograd/problem.h>
#include <heed/autograd/tensor.h>

namespace heed {

// Each logit answers a question of its own, with the probability sigmoid(logit) of yes. The mean over all of them.
Tensor binary_cross_entropy(const Tensor& logits, const Tensor& targets);
Tensor mean_squared_error(const Tensor& x, const Tensor& targets);

// One of the three. A single label's target is its number, so those have one axis less.
Tensor loss_for(ProblemType problem, const Tensor& logits, const Tensor& targets);

// Each row at length 1, or as it is if it is all zeros. The dot product of two such rows is their cosine.
Tensor to_unit_length(const Tensor& x);
// Of each row of `a` with the same row of `b`: [..., width] to [..., 1].
Tensor cosine_similarity(const Tensor& a, const Tensor& b);

}  // namespace heed
