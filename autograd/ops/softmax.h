#pragma once

#include <heed/autograd/tensor.h>

namespace heed {

// The target of a row that the loss leaves out.
inline constexpr int32_t kNoTarget = -100;

// softmax() of a row that is all -infinity, because all of it is masked, is zeros.
Tensor softmax(const Tensor& x, int64_t axis = -1);
Tensor log_softmax(const Tensor& x, int64_t axis = -1);

// The mean of -log p(target) over the rows that have a target, and 0 if none has. logits: [..., classes], targets:
// [...].
Tensor cross_entropy(const Tensor& logits, const Tensor& targets);

}  // namespace heed
