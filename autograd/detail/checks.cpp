#include <heed/autograd/detail/checks.h>
#include <heed/autograd/detail/tensor_data.h>
#include <heed/autograd/ops/softmax.h>
#include <heed/autograd/scopes.h>

#include <algorithm>

namespace heed::detail {

std::string place_of(std::string_view op) {
  return module_path().empty() ? std::string(op) : fmt::format("{} in {}", op, module_path());
}

int64_t checked_axis(std::string_view op, int64_t axis, int64_t rank) {
  if (axis < -rank || axis >= rank) fail_in(op, "there is no axis {} among {} axes", axis, rank);
  return axis < 0 ? axis + rank : axis;
}

int64_t checked_size(const Shape& shape) {
  constexpr int64_t kMaxSize = int64_t{1} << 40;
  if (std::ssize(shape) > kMaxRank) fail("the shape {} has more than {} axes", to_string(shape), kMaxRank);
  int64_t size = 1, bound = 1;  // the bound ignores empty axes, so that strides cannot overflow either
  for (const int64_t extent : shape) {
    if (extent < 0) fail("the shape {} has a negative size", to_string(shape));
    if (extent > kMaxSize / bound) fail("the shape {} has more than 2^40 elements", to_string(shape));
    bound *= std::max<int64_t>(extent, 1);
    size *= extent;
  }
  return size;
}

void expect_shape(std::string_view op, std::string_view what, const Tensor& tensor, const Shape& shape) {
  if (tensor.shape() != shape) {
    fail_in(op, "expected {} of shape {}, got {}", what, to_string(shape), to_string(tensor.shape()));
  }
}

void expect_packed(std::string_view op, const Tensor& tensor, const Sequences& sequences) {
  if (tensor.rank() == 0 || tensor.shape(0) != sequences.tokens()) {
    fail_in(op, "the sequences hold {} tokens, so expected that many rows, got the shape {}", sequences.tokens(),
            to_string(tensor.shape()));
  }
}

void expect_dropout_rate(std::string_view op, double rate) {
  if (!(rate >= 0 && rate < 1)) fail_in(op, "expected a dropout rate from 0 to below 1, got {}", rate);
}

std::vector<int32_t> checked_ids(std::string_view op, const Tensor& ids, int64_t limit, bool allow_no_target) {
  if (ids.dtype() != DType::i32) fail_in(op, "expected i32 ids, got {}; cast() them", name_of(ids.dtype()));
  std::vector<int32_t> values = ids.to_vector<int32_t>();
  for (const int32_t id : values) {
    if ((id < 0 || id >= limit) && !(allow_no_target && id == kNoTarget)) {
      fail_in(op, "expected ids from 0 to {}, got {}", limit - 1, id);
    }
  }
  return values;
}

bool broadcasts_to(const Shape& shape, const Shape& target) {
  return shape.size() <= target.size() && std::equal(shape.rbegin(), shape.rend(), target.rbegin(),
                                                     [](int64_t from, int64_t to) { return from == to || from == 1; });
}

Shape broadcast_shapes(std::string_view op, const Shape& a, const Shape& b) {
  Shape shape(std::max(a.size(), b.size()));
  for (size_t back = 1; back <= shape.size(); ++back) {
    const int64_t left = back <= a.size() ? a[a.size() - back] : 1;
    const int64_t right = back <= b.size() ? b[b.size() - back] : 1;
    if (left != right && left != 1 && right != 1) {
      fail_in(op, "{} and {} do not broadcast: sizes {} and {} differ, and neither is 1", to_string(a), to_string(b),
              left, right);
    }
    shape[shape.size() - back] = left == 1 ? right : left;
  }
  return shape;
}

Shape resolve_shape(std::string_view op, Shape shape, int64_t size) {
  const Shape asked = shape;
  if (const auto unknown = std::find(shape.begin(), shape.end(), -1); unknown != shape.end()) {
    *unknown = 1;
    if (std::count(shape.begin(), shape.end(), -1) > 0)
      fail_in(op, "only one size may be -1, got {}", to_string(asked));
    *unknown = size / std::max<int64_t>(checked_size(shape), 1);
  }
  if (checked_size(shape) != size) fail_in(op, "{} elements do not make the shape {}", size, to_string(asked));
  return shape;
}

DType common_dtype(DType a, DType b) {
  if (a == DType::f64 || b == DType::f64) return DType::f64;
  return a == DType::i32 && b == DType::i32 ? DType::i32 : DType::f32;
}

}  // namespace heed::detail
