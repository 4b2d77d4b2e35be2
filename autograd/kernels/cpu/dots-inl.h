// The matrix product for a few rows, as in generation. Packing B would cost more than it saves, so each of its columns
// is read from memory once, in place, and met by every row.
#if defined(HEED_KERNELS_DOTS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef HEED_KERNELS_DOTS_INL_H
#undef HEED_KERNELS_DOTS_INL_H
#else
#define HEED_KERNELS_DOTS_INL_H
#endif

#include <heed/autograd/kernels/cpu/packing-inl.h>

HWY_BEFORE_NAMESPACE();
namespace heed::kernels::HWY_NAMESPACE {

constexpr int64_t kDotRows = 4, kDotColumns = 3;  // 12 sums, 3 vectors of B and 1 of A: 16 registers

// Adding up a vector's lanes at the end of each dot pays only if the dot is long.
inline bool suits_dots(const Product& product) {
  const int64_t most_rows = product.bf16 ? 2 : std::clamp<int64_t>(product.a.columns / 32, 2, 24);
  return product.c.rows <= most_rows && product.a.column_stride == 1 && product.b.row_stride == 1;
}

// The elements of C from (row, column) on. Past C's last column, that one is computed again and dropped.
template <int64_t kRows, bool kBf16>
HWY_NOINLINE void multiply_dot_tile(const Product& product, int64_t row, int64_t column) {
  const Matrix &c = product.c, columns = product.b.transposed();
  const int64_t a_stride = product.a.row_stride, ahead = kDotColumns * columns.row_stride;
  const float *a = product.a.f32(row), *b[kDotColumns];
  for (int64_t j = 0; j < kDotColumns; ++j) b[j] = columns.f32(std::min(column + j, c.columns - 1));

  Vec sums[kRows][kDotColumns];
#pragma GCC unroll 12
  for (int64_t n = 0; n < kRows * kDotColumns; ++n) sums[n / kDotColumns][n % kDotColumns] = zero();
  const auto step = [&](int64_t k, auto lanes) {
    const auto operand = [&](const float* from) {
      return kBf16 ? rounded_to_bf16(load(from + k, lanes)) : load(from + k, lanes);
    };
    Vec from_b[kDotColumns];
#pragma GCC unroll 4
    for (int64_t j = 0; j < kDotColumns; ++j) {
      from_b[j] = operand(b[j]);
      __builtin_prefetch(b[j] + ahead + k, 0, 2);
    }
#pragma GCC unroll 4
    for (int64_t i = 0; i < kRows; ++i) {
      const Vec from_a = operand(a + i * a_stride);
#pragma GCC unroll 4
      for (int64_t j = 0; j < kDotColumns; ++j) sums[i][j] = hn::MulAdd(from_a, from_b[j], sums[i][j]);
    }
  };
  for_vectors(columns.columns, step);

  float totals[kRows * kDotColumns];
#pragma GCC unroll 12
  for (int64_t n = 0; n < kRows * kDotColumns; ++n) totals[n] = sum_of(sums[n / kDotColumns][n % kDotColumns]);
  for (int64_t i = 0; i < kRows; ++i) {
    float* to = c.f32(row + i) + column;
    for (int64_t j = 0; j < std::min(kDotColumns, c.columns - column); ++j)
      to[j] = totals[i * kDotColumns + j] + (product.accumulate ? to[j]
                                             : product.bias     ? product.bias.f32()[column + j]
                                                                : 0);
  }
}

inline void multiply_by_dots(const Product& product) {
  for (int64_t column = 0; column < product.c.columns; column += kDotColumns) {
    for (int64_t row = 0, rows = 0; row < product.c.rows; row += rows) {
      rows = product.bf16 ? 1 : std::min(kDotRows, product.c.rows - row);
      const auto multiply_tile = product.bf16 ? multiply_dot_tile<1, true>
                                 : rows == 1  ? multiply_dot_tile<1, false>
                                 : rows == 2  ? multiply_dot_tile<2, false>
                                 : rows == 3  ? multiply_dot_tile<3, false>
                                              : multiply_dot_tile<kDotRows, false>;
      multiply_tile(product, row, column);
    }
  }
}

}  // namespace heed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
