// The checks that operations make of their arguments.
#pragma once

#include <heed/autograd/error.h>
#include <heed/autograd/print.h>
#include <heed/autograd/sequences.h>

namespace heed::detail {

std::string place_of(std::string_view op);  // "matmul in layers.0.attention.query"

template <typename... Args>
[[noreturn]] void fail_in(std::string_view op, fmt::format_string<Args...> message, Args&&... args) {
  fail("{}: {}", place_of(op), fmt::format(message, std::forward<Args>(args)...));
}

int64_t checked_axis(std::string_view op, int64_t axis, int64_t rank);  // from 0 to rank - 1
int64_t checked_size(const Shape& shape);                               // the number of elements
void expect_shape(std::string_view op, std::string_view what, const Tensor& tensor, const Shape& shape);
void expect_packed(std::string_view op, const Tensor& tensor, const Sequences& sequences);
void expect_dropout_rate(std::string_view op, double rate);

// The values of an i32 tensor, each in [0, limit), or kNoTarget where that is allowed.
std::vector<int32_t> checked_ids(std::string_view op, const Tensor& ids, int64_t limit, bool allow_no_target = false);

bool broadcasts_to(const Shape& shape, const Shape& target);
Shape broadcast_shapes(std::string_view op, const Shape& a, const Shape& b);
Shape resolve_shape(std::string_view op, Shape shape, int64_t size);  // works out a size given as -1

// The dtype that arithmetic on these is done in. bf16 only stores, so it becomes f32.
DType common_dtype(DType a, DType b);
inline DType real_dtype(DType dtype) { return common_dtype(dtype, DType::f32); }

}  // namespace heed::detail
