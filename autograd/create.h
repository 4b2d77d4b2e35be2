// New tensors. None has a history: wrap one in variable() to take gradients with respect to it.
#pragma once

#include <heed/autograd/random.h>
#include <heed/autograd/tensor.h>

#include <initializer_list>

namespace heed {

Tensor scalar(double value, DType dtype = DType::f32);
Tensor full(const Shape& shape, double value, DType dtype = DType::f32);
Tensor zeros(const Shape& shape, DType dtype = DType::f32);
Tensor ones(const Shape& shape, DType dtype = DType::f32);
Tensor arange(int64_t count, DType dtype = DType::i32);  // 0, 1, ..., count - 1

// Values in row order. With no shape, the tensor is a vector.
Tensor tensor(std::initializer_list<double> values, const Shape& shape = {-1}, DType dtype = DType::f32);
Tensor tensor(const std::vector<float>& values, const Shape& shape = {-1});    // f32
Tensor tensor(const std::vector<double>& values, const Shape& shape = {-1});   // f64
Tensor tensor(const std::vector<int32_t>& values, const Shape& shape = {-1});  // i32

// The same key gives the same numbers, in every dtype.
Tensor normal(const Shape& shape, RandomKey key = next_random_key(), DType dtype = DType::f32);   // mean 0, std 1
Tensor uniform(const Shape& shape, RandomKey key = next_random_key(), DType dtype = DType::f32);  // in [0, 1)

}  // namespace heed
