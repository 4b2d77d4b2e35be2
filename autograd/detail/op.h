// What the source of an operation needs.
#pragma once

#include <heed/autograd/detail/checks.h>
#include <heed/autograd/detail/launch.h>
#include <heed/autograd/detail/narrow.h>
#include <heed/autograd/detail/node.h>
#include <heed/autograd/detail/thread_state.h>
#include <heed/autograd/ops.h>

namespace heed::detail {

using kernels::Binary;
using kernels::Reduction;
using kernels::Unary;
using Dy = const Tensor&;  // the gradient of an operation's output, as its rule receives it

// Computes an operation's output from other operations, which are then no part of the graph.
template <typename Function>
Tensor unrecorded(const Function& function) {
  const NoGrad no_grad;
  const Unobserved unobserved;
  return function();
}

// The floating-point dtype to compute in. Those that are no tensor do not count.
inline DType real_dtype_of(std::initializer_list<Tensor> tensors) {
  DType dtype = DType::f32;
  for (const Tensor& tensor : tensors) dtype = tensor ? common_dtype(dtype, tensor.dtype()) : dtype;
  return dtype;
}

// An input as a fused kernel wants it: contiguous, in `dtype`, and still in the graph. No tensor stays none.
inline Tensor prepared(const Tensor& x, DType dtype) {
  if (!x) return x;
  return x.dtype() == dtype && !is_contiguous(x) ? clone(x) : cast(x, dtype);
}

}  // namespace heed::detail
