#pragma once

#include <heed/autograd/ops/arithmetic.h>

namespace heed {

// A mask is an i32 tensor of 1 (true) and 0 (false). No gradient flows through one.
class Truth : public Tensor {
 public:
  explicit Truth(Tensor mask) : Tensor(std::move(mask)) {}
  // `if (loss < best)` reads the one element. Of a plain Tensor, it would only ask whether there is one.
  explicit operator bool() const { return item() != 0; }
};

Truth operator<(const Operand& a, const Operand& b);
Truth operator<=(const Operand& a, const Operand& b);
Truth operator>(const Operand& a, const Operand& b);
Truth operator>=(const Operand& a, const Operand& b);
Truth equal(const Operand& a, const Operand& b);
Truth not_equal(const Operand& a, const Operand& b);
Truth logical_not(const Tensor& mask);
Truth logical_and(const Tensor& a, const Tensor& b);
Truth logical_or(const Tensor& a, const Tensor& b);

Tensor where(const Tensor& mask, const Operand& a, const Operand& b);   // a where the mask is true, else b
Tensor masked_fill(const Tensor& x, const Tensor& mask, double value);  // value where the mask is true, else x

}  // namespace heed
