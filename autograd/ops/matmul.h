#pragma once

#include <heed/autograd/tensor.h>

namespace heed {

// [..., m, k] x [..., k, n] = [..., m, n]. Leading axes broadcast. A vector is a row on the left, a column on the
// right.
Tensor matmul(const Tensor& a, const Tensor& b);

}  // namespace heed
