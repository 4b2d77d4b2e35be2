#include <heed/autograd/detail/op.h>
#include <heed/autograd/fused.h>

namespace heed::kernel {

using namespace detail;

namespace {

// Checks x weight^T + bias, and gives its shape.
Shape projected_shape(std::string_view op, const Tensor& x, const Tensor& weight, const Tensor& bias) {
  if (x.rank() == 0 || weight.rank() != 2 || x.shape(-1) != weight.shape(1)) {
    fail_in(op, "expected x [..., in] and a weight [out, in], got {} and {}", to_string(x.shape()),
            to_string(weight.shape()));
  }
  if (bias) expect_shape(op, "a bias", bias, {weight.shape(0)});
  Shape shape = x.shape();
  shape.back() = weight.shape(0);
  return shape;
}

// Counts this reading. One short text, or the first token of a long one, should not wait for a copy of every weight.
bool is_read_often(const Tensor& weight) {
  constexpr int kOften = 3;
  std::atomic<int>& reads = TensorData::of(weight).storage->reads_as_weight;
  if (reads < kOften) ++reads;
  return reads >= kOften;
}

// Sets the product's B to the weight's transpose. What it returns holds the memory of that.
Packed multiply_by_weight(kernels::Product& product, const Tensor& weight, bool may_copy) {
  Packed copy = quantized_form(weight);
  if (const Tensor stored = stored_form(weight); !copy.memory && stored.dtype() == DType::bf16) {
    if (may_copy && product.precision == Precision::i16) product.precision = Precision::f32;  // it waits for memory
    product.b = rows(stored).transposed();
    return {TensorData::of(stored).storage, {}};
  }
  if (!copy.memory && may_copy && product.precision != Precision::f32 && is_read_often(weight)) {
    if (product.precision == Precision::bf16) {
      const Tensor narrow = narrowed(weight);
      product.b = rows(narrow).transposed();
      return {TensorData::of(narrow).storage, {}};
    }
    if (weight.shape(1) >= kFewestRounded) copy = packed(weight, Side::transposed);
  }
  if (copy.memory)
    product.packed_b = copy.matrix, product.precision = copy.matrix.precision;
  else
    product.b = rows(weight).transposed();
  return copy;
}

// What the weight's gradient needs of x: no more bits than its product reads.
struct KeptInput {
  Saved values;
  Packed rounded;
};

// The adapter's part of z is h B^T, with h = scale x A^T: [rows, rank].
struct KeptAdapter {
  Saved a, b;
  double scale;
  Tensor h;
};
constexpr size_t kAdapterA = 3, kAdapterB = 4;  // among the inputs

// A product with so few columns, or rows, is no faster for rounding its operands to integers.
Precision thin_precision(Precision rounding) { return rounding == Precision::i16 ? Precision::f32 : rounding; }

// a b, as the left of a LowRank: in bf16 where its rows are whole pairs.
Tensor low_rank_left(const kernels::Matrix& a, const kernels::Matrix& b, Precision rounding) {
  const bool is_narrow = rounding == Precision::bf16 && b.columns % 2 == 0;
  const Tensor c = uninitialized({a.rows, b.columns}, is_narrow ? DType::bf16 : b.data.dtype);
  run_product({rows(c), a, b, thin_precision(rounding)});
  return c;
}

Tensor scaled(const Tensor& factor, double scale) {
  return binary(Linear::op.name, Binary::multiply, factor, scalar(scale, factor.dtype()));
}

// Gives the gradient of x A^T.
Tensor adapter_backward(const KeptInput& x, const KeptAdapter& adapter, const Tensor& dz, Precision rounding,
                        Gradients& d) {
  Tensor dh = low_rank_left(rows(dz), rows(scaled(adapter.b(), adapter.scale)), rounding);
  if (d.wants(kAdapterA)) {
    const auto [da, accumulate] = d.sink(kAdapterA);
    run_product({.c = rows(da),
                 .a = rows(dh).transposed(),
                 .b = rows(x.values()),
                 .precision = rounding,
                 .accumulate = accumulate,
                 .packed_b = x.rounded.matrix});
  }
  // As its transpose, so that it is the thin operand that is read across its rows.
  if (d.wants(kAdapterB)) {
    const Tensor db = uninitialized({adapter.b().shape(1), adapter.b().shape(0)}, adapter.b().dtype());
    run_product({rows(db), rows(adapter.h).transposed(), rows(dz), thin_precision(rounding)});
    d.set(kAdapterB, clone(transpose(db)));
  }
  return dh;
}

void linear_backward(const KeptInput& x, const Tensor& weight, const KeptAdapter& adapter, const Tensor& dz,
                     Precision rounding, Gradients& d) {
  const Tensor dh = adapter.h ? adapter_backward(x, adapter, dz, rounding, d) : Tensor();
  if (d.wants(0)) {
    const auto [dx, accumulate] = d.sink(0);
    const Tensor stored = stored_form(weight);
    run_product({.c = rows(dx),
                 .a = rows(dz),
                 .b = rows(stored),
                 .precision = rounding,
                 .accumulate = accumulate,
                 .low_rank = {rows(dh), rows(adapter.a())}});
  }
  if (d.wants(1)) {
    const auto [dweight, accumulate] = d.sink(1);
    const Tensor dbias = d.wants(2) ? uninitialized({weight.shape(0)}, weight.dtype()) : Tensor();
    run_product({.c = rows(dweight),
                 .a = rows(dz).transposed(),
                 .b = rows(x.values()),
                 .precision = rounding,
                 .accumulate = accumulate,
                 .a_sums = rows(dbias),
                 .packed_b = x.rounded.matrix});
    d.set(2, dbias);
  } else if (d.wants(2)) {
    d.set(2, contiguous(dz, weight.dtype()));
  }
}

Tensor linear(const Linear& layer) {
  const auto& [x, weight, bias, activation, may_be_narrow, adapter] = layer;
  std::vector<Tensor> inputs{x, weight, bias};
  if (adapter.a) inputs.insert(inputs.end(), {adapter.a, adapter.b});
  const Precision rounding = product_precision(weight.dtype());
  const bool bf16 = rounding == Precision::bf16, trains = needs_gradient(inputs),
             keeps_x = needs_gradient({weight, adapter.a});
  const Tensor y = uninitialized(projected_shape(Linear::op.name, x, weight, bias),
                                 bf16 && may_be_narrow ? DType::bf16 : weight.dtype());
  // f'(z) comes almost free with f(z), so it is kept in place of z.
  const DType slope_dtype = rounding == Precision::i16 && x.shape(-1) >= kFewestRounded ? DType::bf16 : y.dtype();
  const Tensor slope = trains && activation != Activation::none ? uninitialized(y.shape(), slope_dtype) : Tensor();
  // Products round their operands as they read them. A copy pays if it is what is saved, or halves what generation
  // reads.
  const bool generates = !trains && rows(x).rows <= kernels::kFewRows;
  const Tensor input = bf16 && (keeps_x || generates) ? narrowed(x) : x;
  const bool packs_x = keeps_x && rounding == Precision::i16 && rows(x).rows >= kFewestRounded;
  const KeptInput kept{Saved(keeps_x && !packs_x ? input : Tensor()), packs_x ? packed(x, Side::as_it_is) : Packed{}};

  kernels::Product product{rows(y), rows(input), {}, rounding, false, rows(bias), activation, rows(slope)};
  const Packed copy = multiply_by_weight(product, weight, generates);
  const Tensor h =
      adapter.a ? low_rank_left(rows(input), rows(scaled(adapter.a, adapter.scale)).transposed(), rounding) : Tensor();
  if (h) product.low_rank = {rows(h), rows(adapter.b).transposed()};
  run_product(product);
  if (!trains) return record_joint(Linear::op, y, inputs, nullptr);

  const KeptAdapter low_rank{Saved(adapter.a), Saved(adapter.b), adapter.scale, h};
  const auto rule = [kept, low_rank, w = Saved(weight), slope, rounding](Dy dy, Gradients& d) {
    const Tensor dz = !slope                        ? contiguous(dy, dy.dtype())
                      : slope.dtype() == dy.dtype() ? slope
                                                    : uninitialized(dy.shape(), dy.dtype());
    if (slope) Device("binary")->binary(Binary::multiply, view(dz), view(dy), view(slope));
    linear_backward(kept, w(), low_rank, dz, rounding, d);
  };
  return with_narrow_gradient(record_joint(Linear::op, y, inputs, rule));
}

// The loss is one number, so its gradients can be had at once, from each chunk of logits while that is in the cache.
Tensor projected_loss(const Tensor& x, const Tensor& weight, const Tensor& bias, std::span<const int32_t> targets) {
  const int64_t count = std::ssize(targets), classes = weight.shape(0);
  const auto wanted = [&](const Tensor& input) { return needs_gradient({input}); };
  const auto memory_for = [&](const Tensor& input) {
    return count == 0 ? zeros(input.shape(), x.dtype()) : uninitialized(input.shape(), x.dtype());
  };
  const Tensor dx = wanted(x) ? memory_for(x) : Tensor(), dweight = wanted(weight) ? memory_for(weight) : Tensor();
  Tensor dbias = wanted(bias) ? zeros(bias.shape(), x.dtype()) : Tensor();

  constexpr int64_t kChunkSize = 1 << 21, kFewestRows = 256;  // with fewer rows, reading the weight would dominate
  const int64_t chunk = std::max(kFewestRows, kChunkSize / std::max<int64_t>(classes, 1));
  const Precision rounding = product_precision(x.dtype());
  const double share = 1 / static_cast<double>(std::max<int64_t>(count, 1));
  const Tensor stored = stored_form(weight);
  double loss = 0;
  for (int64_t first = 0; first < count; first += chunk) {
    const int64_t size = std::min(chunk, count - first);
    const Tensor logits = uninitialized({size, classes}, x.dtype());
    // Rows of an even length start at a whole pair.
    const Tensor dlogits =
        rounding == Precision::bf16 ? uninitialized({size, classes + classes % 2}, DType::bf16) : logits;
    const kernels::Matrix z = rows(logits), dz = rows(dlogits).take_columns(0, classes),
                          input = rows(x).take_rows(first, size);
    kernels::Product scores{z, input, {}, rounding, false, rows(bias)};
    const Packed copy = multiply_by_weight(scores, weight, /*may_copy=*/false);
    run_product(scores);
    loss += share * Device("cross_entropy")->cross_entropy(dz, z, targets.subspan(first, size), share);
    if (dx) run_product({rows(dx).take_rows(first, size), dz, rows(stored), rounding});
    Tensor sums;  // of the rows of dz
    if (dweight) {
      if (dbias) sums = uninitialized({classes}, x.dtype());
      run_product({.c = rows(dweight),
                   .a = dz.transposed(),
                   .b = input,
                   .precision = rounding,
                   .accumulate = first > 0,
                   .a_sums = rows(sums)});
    } else if (dbias) {
      sums = sum_to(contiguous(view_of(dlogits, {size, classes}, {dlogits.shape(1), 1}), x.dtype()), {classes});
    }
    if (dbias) dbias = binary(ProjectedLoss::op.name, Binary::add, dbias, sums);
  }

  const std::array gradients{dx, dweight, dbias};
  return record_joint(ProjectedLoss::op, scalar(loss, x.dtype()), {x, weight, bias}, [gradients](Dy dy, Gradients& d) {
    for (size_t i = 0; i < gradients.size(); ++i) {
      if (!d.wants(i)) continue;
      const kernels::View gradient = view(gradients[i]);
      if (dy.item() != 1)
        Device("binary")->binary(Binary::multiply, gradient, gradient, view(dy, gradients[i].shape()));
      d.set(i, gradients[i]);
    }
  });
}

}  // namespace

Tensor Linear::run() const {
  const DType dtype = real_dtype_of({x, weight, bias, adapter.a, adapter.b});
  const Tensor input = prepared(x, dtype == DType::f32 && stays_narrow({x}) ? DType::bf16 : dtype);
  if (adapter.a) {
    const int64_t out = projected_shape(op.name, x, weight, bias).back();
    expect_shape(op.name, "an adapter's A", adapter.a, {adapter.b.shape(-1), x.shape(-1)});
    expect_shape(op.name, "an adapter's B", adapter.b, {out, adapter.a.shape(0)});
  }
  return linear({input,
                 prepared(weight, dtype),
                 prepared(bias, dtype),
                 activation,
                 feeds_product,
                 {prepared(adapter.a, dtype), prepared(adapter.b, dtype), adapter.scale}});
}

Tensor ProjectedLoss::run() const {
  const Shape shape = projected_shape(op.name, x, weight, bias);
  expect_shape(op.name, "targets", targets, {shape.begin(), shape.end() - 1});
  std::vector<int32_t> ids = checked_ids(op.name, targets, shape.back(), /*allow_no_target=*/true), places;
  for (int32_t row = 0; row < std::ssize(ids); ++row) {
    if (ids[row] != kNoTarget) places.push_back(row);
  }
  const bool all_count = std::erase(ids, kNoTarget) == 0;
  const Tensor counted = all_count ? x : lookup(reshape(x, {targets.size(), x.shape(-1)}), tensor(places));
  const DType dtype = real_dtype_of({x, weight, bias});
  return projected_loss(prepared(counted, dtype), prepared(weight, dtype), prepared(bias, dtype), ids);
}

}  // namespace heed::kernel
