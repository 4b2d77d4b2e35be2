#include <heed/autograd/create.h>
#include <heed/autograd/detail/checks.h>
#include <heed/autograd/detail/launch.h>
#include <heed/autograd/kernels/threads.h>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace heed {

using namespace detail;

namespace {

// Element i is element(i).
template <typename Function>
Tensor generate(const Shape& shape, DType dtype, const Function& element) {
  Tensor result = uninitialized(shape, dtype);
  const kernels::Pointer values = view(result).data;
  kernels::parallel_ranges(result.size(), 1 << 14, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) values.set(i, element(i));
  });
  return result;
}

template <typename T>
Tensor from_values(const std::vector<T>& values, const Shape& shape, DType dtype) {
  Tensor result = uninitialized(resolve_shape("tensor", shape, std::ssize(values)), dtype);
  std::copy(values.begin(), values.end(), view(result).data.as<T>());
  return result;
}

}  // namespace

Tensor scalar(double value, DType dtype) {
  Tensor result = uninitialized({}, dtype);
  view(result).data.set(0, value);
  return result;
}

Tensor full(const Shape& shape, double value, DType dtype) {
  Tensor result = uninitialized(shape, dtype);
  result.assign(scalar(value, dtype));
  return result;
}

Tensor zeros(const Shape& shape, DType dtype) { return full(shape, 0, dtype); }

Tensor ones(const Shape& shape, DType dtype) { return full(shape, 1, dtype); }

Tensor arange(int64_t count, DType dtype) {
  return generate({count}, dtype, [](int64_t i) { return static_cast<double>(i); });
}

Tensor tensor(std::initializer_list<double> values, const Shape& shape, DType dtype) {
  return contiguous(tensor(std::vector<double>(values), shape), dtype);
}

Tensor tensor(const std::vector<float>& values, const Shape& shape) { return from_values(values, shape, DType::f32); }

Tensor tensor(const std::vector<double>& values, const Shape& shape) { return from_values(values, shape, DType::f64); }

Tensor tensor(const std::vector<int32_t>& values, const Shape& shape) { return from_values(values, shape, DType::i32); }

// The Box-Muller transform.
Tensor normal(const Shape& shape, RandomKey key, DType dtype) {
  return generate(shape, dtype, [&](int64_t i) {
    const double radius = std::sqrt(-2 * std::log(1 - (key / (2 * i)).uniform()));
    return radius * std::cos(2 * std::numbers::pi * (key / (2 * i + 1)).uniform());
  });
}

// 24 bits, so that no value rounds up to 1 in f32.
Tensor uniform(const Shape& shape, RandomKey key, DType dtype) {
  return generate(shape, dtype, [&](int64_t i) { return static_cast<double>((key / i).bits() >> 40) * 0x1p-24; });
}

}  // namespace heed
