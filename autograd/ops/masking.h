#pragma once

#include <heed/autograd/ops/arithmetic.h>

namespace heed {

// A mask is an i32 tensor of 1 (true) and 0 (false). No gradient flows through one.
Tensor operator<(const Operand& a, const Operand& b);
Tensor operator<=(const Operand& a, const Operand& b);
Tensor operator>(const Operand& a, const Operand& b);
Tensor operator>=(const Operand& a, const Operand& b);
Tensor equal(const Operand& a, const Operand& b);
Tensor not_equal(const Operand& a, const Operand& b);
Tensor logical_not(const Tensor& mask);
Tensor logical_and(const Tensor& a, const Tensor& b);
Tensor logical_or(const Tensor& a, const Tensor& b);

Tensor where(const Tensor& mask, const Operand& a, const Operand& b);   // a where the mask is true, else b
Tensor masked_fill(const Tensor& x, const Tensor& mask, double value);  // value where the mask is true, else x

}  // namespace heed
