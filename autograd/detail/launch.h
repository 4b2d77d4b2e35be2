// The way from tensors to the kernels. Nothing here is recorded.
#pragma once

#include <heed/autograd/detail/tensor_data.h>
#include <heed/autograd/kernels/kernels.h>
#include <heed/autograd/ops/arithmetic.h>
#include <heed/autograd/scopes.h>

#include <algorithm>

namespace heed::detail {

// The kernels in use, for one call that a Profile counts under this name:  Device("softmax")->softmax(y, x);
class Device : NoCopy {
 public:
  explicit Device(std::string_view kernel, double flop = 0, const kernels::Product* product = nullptr);
  ~Device();
  const kernels::Kernels* operator->() const { return &kernels::active(); }

 private:
  std::string_view kernel_;
  double flop_;
  const kernels::Product* product_;
  double start_ = -1;  // in seconds, if a Profile is running
};

// A shallower product is faster in f32 than in i16, and an example worked by hand then comes out exactly.
inline constexpr int64_t kFewestRounded = 16;

inline void run_product(kernels::Product product) {
  if (product.precision == Precision::i16 && !product.packed_b && product.a.columns < kFewestRounded)
    product.precision = Precision::f32;
  Device("matmul", 2.0 * product.c.rows * product.c.columns * product.a.columns, &product)->matmul(product);
}

// Of a product in this dtype, whose operands are not quantized.
inline Precision product_precision(DType dtype) {
  return dtype == DType::f64 ? Precision::f32 : precision() == Precision::int8 ? Precision::i16 : precision();
}

// Whether an operation on these tensors leaves its result in bf16, as it does on the way from one product to the next.
inline bool stays_narrow(std::initializer_list<Tensor> tensors) {
  const auto is_bf16 = [](const Tensor& x) { return x.dtype() == DType::bf16; };
  return precision() == Precision::bf16 && mode() == Mode::fused &&
         std::all_of(tensors.begin(), tensors.end(), is_bf16);
}

kernels::View view(const Tensor& tensor);
kernels::View view(const Tensor& tensor, const Shape& shape);  // broadcast to that shape

// A contiguous tensor as rows of its last axis. No tensor gives no matrix.
kernels::Matrix rows(const Tensor& tensor);

Tensor copy_of(const Tensor& x, DType dtype);
Tensor unary(kernels::Unary function, const Tensor& x);
Tensor binary(std::string_view op, kernels::Binary function, const Tensor& a, const Tensor& b);
Tensor reduce(kernels::Reduction reduction, const Tensor& x, int64_t axis);  // the axis stays, with size 1

// Undoes a broadcast, by summing over the axes that it added or stretched.
Tensor sum_to(Tensor x, const Shape& shape);

// A number takes the dtype of the other operand, if it fits in that.
Tensor tensor_of(const Operand& operand, const Operand& other);

}  // namespace heed::detail
