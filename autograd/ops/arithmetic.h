#pragma once

#include <heed/autograd/tensor.h>

namespace heed {

// A tensor, or a plain number that takes the dtype of the tensor it meets: both `x * y` and `x * 2` work.
struct Operand {
  Operand(Tensor value) : tensor(std::move(value)), is_number(false) {}
  Operand(double value) : number(value), is_number(true) {}

  Tensor tensor;
  double number = 0;
  bool is_number;
};

Tensor operator-(const Tensor& x);
Tensor operator+(const Operand& left, const Operand& right);
Tensor operator-(const Operand& left, const Operand& right);
Tensor operator*(const Operand& left, const Operand& right);  // element by element; matmul() is the matrix product
Tensor operator/(const Operand& left, const Operand& right);
Tensor pow(const Tensor& x, double exponent);
Tensor square(const Tensor& x);

// Where a and b are equal, each gets half of the gradient.
Tensor maximum(const Operand& a, const Operand& b);
Tensor minimum(const Operand& a, const Operand& b);
Tensor clamp(const Tensor& x, double low, double high);

// To another dtype. Converting to i32 rounds toward zero and passes no gradient.
Tensor cast(const Tensor& x, DType dtype);

}  // namespace heed
