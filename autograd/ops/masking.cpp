#include <heed/autograd/detail/op.h>

namespace heed {

using namespace detail;

namespace {

Truth compare(Binary comparison, const Operand& left, const Operand& right) {
  const Tensor a = tensor_of(left, right), b = tensor_of(right, left);
  return Truth(binary("comparison", comparison, a, b));
}

Tensor choose(const Op& op, const Tensor& mask, const Operand& if_true, const Operand& if_false) {
  if (mask.dtype() != DType::i32)
    fail_in(op.name, "expected an i32 mask, such as x > 0 gives, got {}", name_of(mask.dtype()));
  const Tensor a = tensor_of(if_true, if_false), b = tensor_of(if_false, if_true);
  const Shape shape = broadcast_shapes(op.name, mask.shape(), broadcast_shapes(op.name, a.shape(), b.shape()));
  const Tensor y = uninitialized(shape, common_dtype(a.dtype(), b.dtype()));
  Device("where")->where(view(y), view(mask, shape), view(a, shape), view(b, shape));
  return record(op, y,
                {{a, [mask = Saved(mask)](Dy dy) { return where(mask(), dy, 0); }},
                 {b, [mask = Saved(mask)](Dy dy) { return where(mask(), 0, dy); }},
                 {mask, {}}});
}

}  // namespace

Truth operator<(const Operand& a, const Operand& b) { return compare(Binary::less, a, b); }
Truth operator<=(const Operand& a, const Operand& b) { return compare(Binary::less_equal, a, b); }
Truth operator>(const Operand& a, const Operand& b) { return b < a; }
Truth operator>=(const Operand& a, const Operand& b) { return b <= a; }
Truth equal(const Operand& a, const Operand& b) { return compare(Binary::equal, a, b); }
Truth not_equal(const Operand& a, const Operand& b) { return compare(Binary::not_equal, a, b); }

Truth logical_not(const Tensor& mask) { return equal(mask, 0); }
Truth logical_and(const Tensor& a, const Tensor& b) {
  // It has no gradient, and is recorded so that a hook can see attention's mask, and replace it.
  return Truth(record_joint({"logical_and", "y = a and b"},
                            binary("and", Binary::minimum, not_equal(a, 0), not_equal(b, 0)), {a, b}, nullptr));
}
Truth logical_or(const Tensor& a, const Tensor& b) {
  return Truth(binary("or", Binary::maximum, not_equal(a, 0), not_equal(b, 0)));
}

Tensor where(const Tensor& mask, const Operand& a, const Operand& b) {
  return choose({"where", "y = a where the mask is true, else b", "dy goes to the one that was chosen"}, mask, a, b);
}

Tensor masked_fill(const Tensor& x, const Tensor& mask, double value) {
  return choose({"masked_fill", "y = value where the mask is true, else x", "dx = 0 where the mask is true, else dy"},
                mask, value, x);
}

}  // namespace heed
