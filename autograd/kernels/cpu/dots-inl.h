// The matrix product for a few rows, as in generation. Packing B would cost more than it saves, so each of its columns
// is read from memory once, in place, and met by every row.
#if defined(HEED_KERNELS_DOTS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef HEED_KERNELS_DOTS_INL_H
#undef HEED_KERNELS_DOTS_INL_H
#else
#define HEED_KERNELS_DOTS_INL_H
#endif

#include <heed/autograd/kernels/cpu/functions-inl.h>
#include <heed/autograd/kernels/cpu/packing-inl.h>

HWY_BEFORE_NAMESPACE();
namespace heed::kernels::HWY_NAMESPACE {

constexpr int64_t kDotRows = 4, kDotColumns = 3;  // 12 sums, 3 vectors of B and 1 of A: 16 registers

// Adding up a vector's lanes at the end of each dot pays only if the dot is long.
inline bool suits_dots(const Product& product) {
  const Matrix &a = product.a, &b = product.b;
  const bool in_words = product.precision == Precision::f32 || !a.is_f32();
  return a.rows <= rows_summed_as_one(a.columns) && in_words && a.column_stride == 1 && b.row_stride == 1 &&
         !product.a_sums && (!product.low_rank || product.low_rank.right.row_stride == 1);
}

// Writes the products from (row, column) on to `to`. Past B's last column, that one is computed again.
template <typename Source, typename Arithmetic, int64_t kRows>
HWY_NOINLINE void multiply_dot_tile(const Product& product, int64_t row, int64_t column, Rows to) {
  using SourceOfA = std::conditional_t<Source::kPerWord == 1, PlainFloats, PlainHalves>;
  using Element = typename Source::Element;
  constexpr int64_t kStep = kLanes * Source::kPerWord;
  const Matrix columns = product.b.transposed();
  const int64_t a_stride = product.a.row_stride, ahead = kDotColumns * columns.row_stride, depth = columns.columns;
  const auto* a = row_of<typename SourceOfA::Element>(product.a, row);
  const Element* b[kDotColumns];
  for (int64_t j = 0; j < kDotColumns; ++j) b[j] = row_of<Element>(columns, std::min(column + j, columns.rows - 1));

  Vec sums[kRows][kDotColumns];
#pragma GCC unroll 12
  for (int64_t n = 0; n < kRows * kDotColumns; ++n) sums[n / kDotColumns][n % kDotColumns] = zero();
  const auto step = [&](int64_t k, auto... left) HEED_INLINE_LAMBDA {
    Vec from_b[kDotColumns];
#pragma GCC unroll 4
    for (int64_t j = 0; j < kDotColumns; ++j) {
      from_b[j] = Source::along(b[j] + k, left...);
      __builtin_prefetch(b[j] + ahead + k, 0, 2);
    }
#pragma GCC unroll 4
    for (int64_t i = 0; i < kRows; ++i) {
      const Vec from_a = SourceOfA::along(a + i * a_stride + k, left...);
#pragma GCC unroll 4
      for (int64_t j = 0; j < kDotColumns; ++j) sums[i][j] = Arithmetic::multiply_add(from_a, from_b[j], sums[i][j]);
    }
  };
  const int64_t whole = depth / kStep * kStep;
  if (whole < depth) step(whole, depth - whole);
  for (int64_t k = 0; k < whole; k += kStep) step(k);

#pragma GCC unroll 12
  for (int64_t n = 0; n < kRows * kDotColumns; ++n)
    to.data[n / kDotColumns * to.stride + n % kDotColumns] = sum_of(sums[n / kDotColumns][n % kDotColumns]);
}

template <typename Source, typename Arithmetic>
void multiply_dots(const Product& product, Rows sums) {
  for (int64_t column = 0; column < product.c.columns; column += kDotColumns) {
    for (int64_t row = 0; row < product.c.rows; row += kDotRows) {
      const int64_t rows = product.c.rows - row;
      const auto multiply_tile = rows == 1   ? multiply_dot_tile<Source, Arithmetic, 1>
                                 : rows == 2 ? multiply_dot_tile<Source, Arithmetic, 2>
                                 : rows == 3 ? multiply_dot_tile<Source, Arithmetic, 3>
                                             : multiply_dot_tile<Source, Arithmetic, kDotRows>;
      multiply_tile(product, row, column, {sums.data + row * sums.stride + column, sums.stride});
    }
  }
}

inline void write_dots(const Product& product, Rows sums) {
  with_source(product.b, product.precision, [&]<typename Source>(Source) {
    if constexpr (Source::kPerWord == 1) {
      multiply_dots<Source, F32>(product, sums);
    } else {
      (has_native_bf16() ? multiply_dots<Source, NativeBf16> : multiply_dots<Source, WidenedBf16>)(product, sums);
    }
  });
}

inline void multiply_by_dots(const Product& product) {
  const Matrix& c = product.c;
  const int64_t stride = round_up(c.columns, kDotColumns);
  const Rows sums{scratch(2 * c.rows * stride), stride}, more{sums.data + c.rows * stride, stride};
  write_dots(product, sums);
  if (const LowRank& low = product.low_rank) {
    write_dots({c, low.left, low.right, low.precision()}, more);
    add_row(sums.data, more.data, c.rows * stride);
  }
  for (int64_t i = 0; (product.accumulate || product.bias) && i < c.rows; ++i)
    add_row(sums.data + i * stride, product.accumulate ? c.f32(i) : product.bias.f32(), c.columns);
  activate_block(product.activation, {sums.data, stride, c.rows, c.columns}, c, product.slope, 0, 0);
}

}  // namespace heed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
