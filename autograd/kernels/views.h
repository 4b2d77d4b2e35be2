// How kernels see memory that others own.
#pragma once

#include <heed/autograd/dtype.h>

#include <array>
#include <bit>
#include <cmath>
#include <cstddef>

namespace heed::kernels {

// bf16 is the upper half of an f32. Ties round to even, and a NaN stays one.
inline uint16_t to_bf16(float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  return std::isnan(value) ? 0x7fc0 : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}
inline float from_bf16(uint16_t bits) { return std::bit_cast<float>(uint32_t{bits} << 16); }

// Points at elements of any dtype.
struct Pointer {
  std::byte* bytes = nullptr;
  DType dtype = DType::f32;

  template <typename T>
  T* as() const {
    return reinterpret_cast<T*>(bytes);
  }
  Pointer operator+(int64_t elements) const { return {bytes + elements * size_of(dtype), dtype}; }

  double get(int64_t i) const {
    if (dtype == DType::f64) return as<double>()[i];
    if (dtype == DType::f32) return as<float>()[i];
    if (dtype == DType::i32) return as<int32_t>()[i];
    return from_bf16(as<uint16_t>()[i]);
  }

  void set(int64_t i, double value) const {
    switch (dtype) {
      case DType::f64: as<double>()[i] = value; break;
      case DType::f32: as<float>()[i] = static_cast<float>(value); break;
      case DType::bf16: as<uint16_t>()[i] = to_bf16(static_cast<float>(value)); break;
      case DType::i32: as<int32_t>()[i] = std::abs(value) <= INT32_MAX ? static_cast<int32_t>(value) : INT32_MIN; break;
    }
  }
};

// Elements in any layout. A stride of 0 repeats them.
struct View {
  Pointer data;
  int64_t rank = 0;
  std::array<int64_t, 8> shape = {}, strides = {};
};

// A vector is a matrix of one row. An optional argument that is absent is Matrix{}.
struct Matrix {
  Pointer data;
  int64_t rows = 0, columns = 0;
  int64_t row_stride = 0, column_stride = 1;

  explicit operator bool() const { return data.bytes != nullptr; }
  bool is_f32() const { return data.dtype == DType::f32; }
  float* f32(int64_t row = 0) const { return data.as<float>() + row * row_stride; }

  double operator()(int64_t row, int64_t column) const { return data.get(row * row_stride + column * column_stride); }
  void set(int64_t row, int64_t column, double value) const {
    data.set(row * row_stride + column * column_stride, value);
  }
  void add(int64_t row, int64_t column, double value) const { set(row, column, (*this)(row, column) + value); }

  Matrix transposed() const { return {data, columns, rows, column_stride, row_stride}; }
  Matrix take_rows(int64_t first, int64_t count) const {
    return {data + first * row_stride, count, columns, row_stride, column_stride};
  }
  Matrix take_columns(int64_t first, int64_t count) const { return transposed().take_rows(first, count).transposed(); }
};

// Views of one shape, walked in step as rows that are as long as their layouts allow.
template <size_t kCount>
class RowWalk {
 public:
  explicit RowWalk(const std::array<View, kCount>& views) {
    for (size_t v = 0; v < kCount; ++v) data_[v] = views[v].data;
    for (int64_t axis = views[0].rank - 1; axis >= 0; --axis) {
      const int64_t extent = views[0].shape[axis];
      if (extent == 1) continue;
      bool continues = rank_ > 0;
      for (size_t v = 0; continues && v < kCount; ++v)
        continues = views[v].strides[axis] == strides_[v][rank_ - 1] * shape_[rank_ - 1];
      if (!continues) {
        for (size_t v = 0; v < kCount; ++v) strides_[v][rank_] = views[v].strides[axis];
        ++rank_;
      }
      shape_[rank_ - 1] *= extent;
    }
    for (int64_t axis = 1; axis < rank_; ++axis) rows_ *= shape_[axis];
  }

  int64_t rows() const { return rows_; }
  int64_t length() const { return shape_[0]; }
  int64_t stride(size_t view) const { return strides_[view][0]; }  // within a row

  Pointer row(size_t view, int64_t index) const {
    int64_t offset = 0;
    for (int64_t axis = 1; axis < rank_; index /= shape_[axis++]) offset += index % shape_[axis] * strides_[view][axis];
    return data_[view] + offset;
  }

 private:
  std::array<Pointer, kCount> data_;
  std::array<int64_t, 8> shape_ = {1, 1, 1, 1, 1, 1, 1, 1};  // innermost first
  std::array<std::array<int64_t, 8>, kCount> strides_ = {};
  int64_t rank_ = 0, rows_ = 1;
};

}  // namespace heed::kernels
