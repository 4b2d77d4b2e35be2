#include <heed/autograd/detail/op.h>

namespace heed {

using namespace detail;

namespace {

Shape leading_axes(const Tensor& x) { return {x.shape().begin(), x.shape().end() - 2}; }

// The matrix at a place of the leading axes, which x is broadcast to.
kernels::Matrix matrix_at(const Tensor& x, Shape leading, int64_t place) {
  const int64_t rank = std::ssize(leading);
  leading.insert(leading.end(), {x.shape(-2), x.shape(-1)});
  const kernels::View all = view(x, leading);
  int64_t offset = 0;
  for (int64_t axis = rank - 1; axis >= 0; place /= leading[axis--])
    offset += place % leading[axis] * all.strides[axis];
  const Shape& strides = TensorData::of(x).strides;
  return {all.data + offset, x.shape(-2), x.shape(-1), strides[x.rank() - 2], strides[x.rank() - 1]};
}

Tensor as_rows(const Tensor& x) { return reshape(x, {checked_size(leading_axes(x)) * x.shape(-2), x.shape(-1)}); }

// The kernels take matrices whose rows or whose columns are contiguous.
Tensor operand(const Tensor& x, DType dtype) {
  const Shape& strides = TensorData::of(x).strides;
  return x.dtype() == dtype && (strides[x.rank() - 1] == 1 || strides[x.rank() - 2] == 1) ? x : copy_of(x, dtype);
}

Tensor product(const Tensor& left, const Tensor& right) {
  const DType dtype = real_dtype(common_dtype(left.dtype(), right.dtype()));
  const Shape leading = broadcast_shapes("matmul", leading_axes(left), leading_axes(right));
  Shape shape = leading;
  shape.insert(shape.end(), {left.shape(-2), right.shape(-1)});
  if (left.rank() > 2 && right.rank() == 2) return reshape(product(as_rows(left), right), shape);  // one large product

  const Tensor a = operand(left, dtype), b = operand(right, dtype);
  Tensor y = uninitialized(shape, dtype);
  for (int64_t place = 0, count = checked_size(leading); place < count; ++place) {
    run_product({matrix_at(y, leading, place), matrix_at(a, leading, place), matrix_at(b, leading, place),
                 product_precision(dtype)});
  }
  return y;
}

}  // namespace

Tensor matmul(const Tensor& a, const Tensor& b) {
  constexpr Op kOp{"matmul", "Y = A B", "dA = dY B^T, dB = A^T dY"};
  if (a.rank() == 0 || b.rank() == 0) fail_in(kOp.name, "expected vectors or matrices, got a single number; use *");
  if (const int64_t inner = b.shape(b.rank() == 1 ? 0 : -2); a.shape(-1) != inner) {
    fail_in(kOp.name, "{} x {}: inner sizes {} and {} differ", to_string(a.shape()), to_string(b.shape()), a.shape(-1),
            inner);
  }
  if (b.rank() == 1) return squeeze(matmul(a, unsqueeze(b, 1)), -1);
  if (a.rank() == 1) return squeeze(matmul(unsqueeze(a, 0), b), -2);

  const auto da = [b = Saved(b)](Dy dy) { return product(dy, transpose(b())); };
  const auto db = [a = Saved(a), shared = b.rank() == 2](Dy dy) {
    return shared ? product(transpose(as_rows(a())), as_rows(dy)) : product(transpose(a()), dy);
  };
  return record(kOp, unrecorded([&] { return product(a, b); }), {{a, da}, {b, db}});
}

}  // namespace heed
