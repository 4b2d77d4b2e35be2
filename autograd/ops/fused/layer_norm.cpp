#include <heed/autograd/detail/op.h>
#include <heed/autograd/fused.h>

namespace heed::shortcut {

using namespace detail;

namespace {

Tensor layer_norm(const Tensor& x, const Tensor& weight, const Tensor& bias, double epsilon) {
  constexpr Op kOp{"layer_norm", "y = z * w + b, z = (x - mean(x)) / s, s = sqrt(variance(x) + epsilon)",
                   "dz = dy * w, dx = (dz - mean(dz) - z * mean(dz * z)) / s, dw = sum(dy * z), db = sum(dy)"};
  const Shape width{x.shape(checked_axis(kOp.name, -1, x.rank()))};
  expect_shape(kOp.name, "a weight", weight, width);
  if (bias) expect_shape(kOp.name, "a bias", bias, width);
  const Tensor y = uninitialized(x.shape(), x.dtype()), statistics = uninitialized({rows(x).rows, 2}, x.dtype());
  device().layer_norm(rows(y), {rows(x), rows(weight), rows(statistics)}, rows(bias), epsilon);

  return record_joint(
      kOp, y, {x, weight, bias}, [x = Saved(x), weight = Saved(weight), statistics, width](Dy dy, Gradients& d) {
        const DType dtype = dy.dtype();
        const auto [dx, accumulate] = d.wants(0) ? d.sink(0) : Gradients::Sink{uninitialized(dy.shape(), dtype)};
        const Tensor incoming = contiguous(dy, dtype), dweight = uninitialized(width, dtype),
                     dbias = uninitialized(width, dtype);
        device().layer_norm_backward({rows(x()), rows(weight()), rows(statistics)},
                                     {rows(incoming), rows(dx), rows(dweight), rows(dbias), accumulate});
        d.set(1, dweight);
        d.set(2, dbias);
      });
}

}  // namespace

Tensor LayerNorm::run() const {
  const DType dtype = real_dtype_of({x, weight, bias});
  return layer_norm(prepared(x, dtype), prepared(weight, dtype), prepared(bias, dtype), epsilon);
}

}  // namespace heed::shortcut
