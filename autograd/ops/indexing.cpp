#include <heed/autograd/detail/op.h>

#include <numeric>

namespace heed {

using namespace detail;

namespace {

// A contiguous tensor as `count` rows.
kernels::Matrix as_rows(const Tensor& x, int64_t count) {
  const int64_t width = count == 0 ? 0 : x.size() / count;
  return {view(x).data, count, width, width};
}

// Reads the first input as `count` rows, and gives row ids[i] as row i of a tensor of this shape.
Tensor gather(const Op& op, const std::vector<Tensor>& inputs, int64_t count, std::vector<int32_t> ids,
              const Shape& shape) {
  const Tensor& x = inputs[0];
  if (count > INT32_MAX) fail_in(op.name, "{} rows are more than i32 ids can tell apart", count);
  const Tensor table = stored_form(x);
  Tensor y = uninitialized(shape, quantized_form(x).memory && count == x.shape(0) ? x.dtype() : table.dtype());
  if (const Packed stored = quantized_form(x); stored.memory && count == x.shape(0)) {
    Device("unpack")->unpack(as_rows(y, std::ssize(ids)), stored.matrix, ids);
  } else {
    const Tensor in_order = contiguous(table, table.dtype());
    Device("gather_rows")->gather_rows(as_rows(y, std::ssize(ids)), as_rows(in_order, count), ids);
    y = contiguous(y, x.dtype());
  }
  return record_joint(op, y, inputs, [count, ids = std::move(ids)](Dy dy, Gradients& dx) {
    const auto [dtable, accumulate] = dx.sink(0);
    if (!accumulate) dtable.assign(scalar(0, dtable.dtype()));
    const Tensor drows = contiguous(dy, dtable.dtype());
    Device("scatter_add_rows")->scatter_add_rows(as_rows(dtable, count), as_rows(drows, std::ssize(ids)), ids);
  });
}

// `front`, then the axes of x from `first` on.
Shape with_axes_of(Shape front, const Tensor& x, int64_t first) {
  front.insert(front.end(), x.shape().begin() + first, x.shape().end());
  return front;
}

}  // namespace

Tensor slice(const Tensor& x, int64_t axis, int64_t begin, int64_t end) {
  constexpr Op kOp{"slice", "y = x[begin:end]", "dx = dy within the slice, 0 outside it"};
  axis = checked_axis(kOp.name, axis, x.rank());
  const int64_t size = x.shape(axis), first = begin < 0 ? begin + size : begin, last = end < 0 ? end + size : end;
  if (first < 0 || first > last || last > size)
    fail_in(kOp.name, "{}:{} is not within axis {} of {}", begin, end, axis, to_string(x.shape()));
  Shape shape = x.shape();
  shape[axis] = last - first;
  const Shape& strides = TensorData::of(x).strides;
  return record_joint(kOp, view_of(x, shape, strides, first * strides[axis]), {x}, [=](Dy dy, Gradients& dx) {
    const auto [whole, accumulate] = dx.sink(0);
    if (!accumulate) whole.assign(scalar(0, whole.dtype()));
    const kernels::View part = view(slice(whole, axis, first, last));
    Device("binary")->binary(Binary::add, part, part, view(dy));
  });
}

Tensor select(const Tensor& x, int64_t axis, int64_t place) {
  const int64_t size = x.shape(checked_axis("select", axis, x.rank()));
  if (place < -size || place >= size)
    fail_in("select", "{} is not within axis {} of {}", place, axis, to_string(x.shape()));
  if (place < 0) place += size;
  return squeeze(slice(x, axis, place, place + 1), axis);
}

std::vector<Tensor> split(const Tensor& x, int64_t parts, int64_t axis) {
  const int64_t size = x.shape(checked_axis("split", axis, x.rank()));
  if (parts < 1 || size % parts != 0)
    fail_in("split", "axis {} of {} does not divide into {} equal parts", axis, to_string(x.shape()), parts);
  std::vector<Tensor> slices(parts);
  for (int64_t i = 0; i < parts; ++i) slices[i] = slice(x, axis, i * (size / parts), (i + 1) * (size / parts));
  return slices;
}

Tensor lookup(const Tensor& table, const Tensor& ids) {
  constexpr Op kOp{"lookup", "y[i] = table[ids[i]]", "dtable[ids[i]] += dy[i]"};
  const int64_t count = table.shape(checked_axis(kOp.name, 0, table.rank()));
  return gather(kOp, {table, ids}, count, checked_ids(kOp.name, ids, count), with_axes_of(ids.shape(), table, 1));
}

void assign_rows(const Tensor& table, const Tensor& ids, const Tensor& values) {
  constexpr std::string_view kName = "assign_rows";
  if (table.rank() != 2 || !is_contiguous(table))
    fail_in(kName, "expected a contiguous table [rows, width], got {}", to_string(table.shape()));
  expect_shape(kName, "values", values, {ids.size(), table.shape(1)});
  const std::vector<int32_t> places = checked_ids(kName, ids, table.shape(0));
  Storage& storage = *TensorData::of(table).storage;
  const bool may_overlap = TensorData::of(values).storage.get() == &storage;
  const Tensor source = may_overlap ? copy_of(values, table.dtype()) : contiguous(values, table.dtype());
  const kernels::Matrix to = rows(table), from = rows(source);
  for (int32_t i = 0; i < std::ssize(places); ++i)
    Device("gather_rows")->gather_rows(to.take_rows(places[i], 1), from, {&i, 1});
  ++storage.version;
}

Tensor pick(const Tensor& x, const Tensor& ids) {
  constexpr Op kOp{"pick", "y[i] = x[i, ids[i]]", "dx[i, ids[i]] = dy[i], 0 elsewhere"};
  const int64_t width = x.shape(checked_axis(kOp.name, -1, x.rank()));
  expect_shape(kOp.name, "ids", ids, {x.shape().begin(), x.shape().end() - 1});
  std::vector<int32_t> places = checked_ids(kOp.name, ids, width);
  for (int64_t row = 0; row < std::ssize(places); ++row) places[row] = static_cast<int32_t>(row * width + places[row]);
  return gather(kOp, {x, ids}, x.size(), std::move(places), ids.shape());
}

Tensor pad(const Tensor& packed, const Sequences& sequences) {
  constexpr Op kOp{"pad", "y = the sequences, filled with zeros to one length", "dx = dy, without the padding"};
  expect_packed(kOp.name, packed, sequences);
  const int64_t longest = sequences.longest();
  std::vector<int32_t> ids(sequences.count() * longest, -1);
  for (int64_t i = 0; i < sequences.count(); ++i) {
    const auto row = ids.begin() + i * longest;
    std::iota(row, row + sequences.length(i), static_cast<int32_t>(sequences.start(i)));
  }
  return gather(kOp, {packed}, sequences.tokens(), std::move(ids),
                with_axes_of({sequences.count(), longest}, packed, 1));
}

Tensor pack(const Tensor& padded, const Sequences& sequences) {
  constexpr Op kOp{"pack", "y = the sequences, end to end, without their padding", "dx = dy, 0 in the padding"};
  if (padded.rank() < 2 || padded.shape(0) != sequences.count() || padded.shape(1) < sequences.longest()) {
    fail_in(kOp.name, "expected [{}, {} or more, ...], got {}", sequences.count(), sequences.longest(),
            to_string(padded.shape()));
  }
  std::vector<int32_t> ids(sequences.tokens());
  for (int64_t i = 0; i < sequences.count(); ++i) {
    const auto row = ids.begin() + sequences.start(i);
    std::iota(row, row + sequences.length(i), static_cast<int32_t>(i * padded.shape(1)));
  }
  return gather(kOp, {padded}, padded.shape(0) * padded.shape(1), std::move(ids),
                with_axes_of({sequences.tokens()}, padded, 2));
}

}  // namespace heed
