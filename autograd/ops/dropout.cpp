#include <heed/autograd/detail/op.h>
#include <heed/autograd/fused.h>
#include <heed/autograd/kernels/dropout_mask.h>

namespace heed {

using namespace detail;

namespace {

// x is [example, lane..., position, channel]; or [tokens, channel], as PackedRows says; or else [example, channel].
std::vector<uint64_t> row_keys_of(const Tensor& x) {
  const RandomKey site = next_random_key();
  const int64_t first_example = random_state().first_example, count = rows(x).rows;
  std::vector<uint64_t> keys;
  keys.reserve(count);
  const auto add_lane = [&](int64_t example, int64_t lane, int64_t positions) {
    const RandomKey key = kernels::lane_key(site, first_example + example, lane);
    for (int64_t position = 0; position < positions; ++position) keys.push_back(kernels::row_key(key, position));
  };

  if (const Sequences* packed = thread_state.rows; packed && x.rank() == 2 && count == packed->tokens()) {
    for (int64_t example = 0; example < packed->count(); ++example) add_lane(example, 0, packed->length(example));
  } else if (count > 0) {
    const int64_t examples = x.rank() > 1 ? x.shape(0) : 1, positions = x.rank() > 2 ? x.shape(-2) : 1;
    const int64_t lanes = count / examples / positions;
    for (int64_t i = 0; i < examples * lanes; ++i) add_lane(i / lanes, i % lanes, positions);
  }
  return keys;
}

Tensor drop(const Tensor& x, const std::vector<uint64_t>& row_keys, double rate, const Tensor& addend = {}) {
  const Tensor input = contiguous(x, addend ? addend.dtype() : stays_narrow({x}) ? DType::bf16 : real_dtype(x.dtype()));
  Tensor y = uninitialized(x.shape(), input.dtype());
  Device("dropout")->dropout(rows(y), rows(input), rows(addend), row_keys, rate);
  return y;
}

}  // namespace

Tensor dropout(const Tensor& x, double rate) {
  constexpr Op kOp{"dropout", "y = x * mask / (1 - rate)", "dx = dy * mask / (1 - rate)"};
  expect_dropout_rate(kOp.name, rate);
  if (rate == 0) return x;
  const std::vector<uint64_t> keys = row_keys_of(x);
  return with_narrow_gradient(
      record(kOp, drop(x, keys, rate), {{x, [keys, rate](Dy dy) { return drop(dy, keys, rate); }}}));
}

Tensor kernel::AddDropped::run() const {
  if (rate == 0 || x.shape() != update.shape()) return x + dropout(update, rate);
  expect_dropout_rate(op.name, rate);
  const std::vector<uint64_t> keys = row_keys_of(update);
  return record(
      op, drop(update, keys, rate, contiguous(x, real_dtype_of({x, update}))),
      {{x, [](Dy dy) { return dy; }}, {update, [keys, share = rate](Dy dy) { return drop(dy, keys, share); }}});
}

}  // namespace heed
