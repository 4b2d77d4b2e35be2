// Copies blocks of a product's operands into the order in which a tile reads them.
#if defined(HEED_KERNELS_PACKING_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef HEED_KERNELS_PACKING_INL_H
#undef HEED_KERNELS_PACKING_INL_H
#else
#define HEED_KERNELS_PACKING_INL_H
#endif

#include <heed/autograd/kernels/cpu/tile-inl.h>

HWY_BEFORE_NAMESPACE();
namespace heed::kernels::HWY_NAMESPACE {

inline int64_t panels_size(int64_t depth, int64_t columns) { return depth * round_up(columns, kPanelWidth); }

HWY_INLINE void transpose_4x4(float* to, int64_t to_stride, const float* from, int64_t from_stride) {
  constexpr hn::FixedTag<float, 4> kFour;
  const auto a = hn::LoadU(kFour, from), b = hn::LoadU(kFour, from + from_stride);
  const auto c = hn::LoadU(kFour, from + 2 * from_stride), d = hn::LoadU(kFour, from + 3 * from_stride);
  const auto ac_low = hn::InterleaveLower(kFour, a, c), ac_high = hn::InterleaveUpper(kFour, a, c);
  const auto bd_low = hn::InterleaveLower(kFour, b, d), bd_high = hn::InterleaveUpper(kFour, b, d);
  hn::StoreU(hn::InterleaveLower(kFour, ac_low, bd_low), kFour, to);
  hn::StoreU(hn::InterleaveUpper(kFour, ac_low, bd_low), kFour, to + to_stride);
  hn::StoreU(hn::InterleaveLower(kFour, ac_high, bd_high), kFour, to + 2 * to_stride);
  hn::StoreU(hn::InterleaveUpper(kFour, ac_high, bd_high), kFour, to + 3 * to_stride);
}

// One panel, from a matrix whose columns are contiguous.
inline void pack_transposed_panel(float* panel, const Matrix& b) {
  const float* from = b.f32();
  const int64_t stride = b.column_stride, blocked_rows = b.rows / 4 * 4, blocked_columns = b.columns / 4 * 4;
  if (b.columns % kLanes != 0) std::fill_n(panel, b.rows * kPanelWidth, 0.0F);
  for (int64_t k = 0; k < blocked_rows; k += 4) {
    for (int64_t j = 0; j < blocked_columns; j += 4)
      transpose_4x4(panel + k * kPanelWidth + j, kPanelWidth, from + j * stride + k, stride);
  }
  for (int64_t j = 0; j < b.columns; ++j) {
    for (int64_t k = j < blocked_columns ? blocked_rows : 0; k < b.rows; ++k)
      panel[k * kPanelWidth + j] = from[j * stride + k];
  }
}

inline Panels pack_panels(float* to, const Matrix& b) {
  const int64_t stride = b.rows * kPanelWidth;
  if (b.column_stride != 1) {
    for (int64_t j = 0; j < b.columns; j += kPanelWidth) {
      pack_transposed_panel(to + j / kPanelWidth * stride, b.take_columns(j, std::min(kPanelWidth, b.columns - j)));
    }
    return {to, stride};
  }
  // A few rows at a time: each is read in order, and each panel is written in runs of several cache lines.
  constexpr int64_t kRun = 8;
  const int64_t whole = b.columns / kPanelWidth * kPanelWidth, row_stride = b.row_stride;
  for (int64_t first = 0; first < b.rows; first += kRun) {
    const int64_t count = std::min(kRun, b.rows - first);
    const float* from = b.f32(first);
    float* panel = to + first * kPanelWidth;
    for (int64_t j = 0; j < whole; j += kPanelWidth, panel += stride) {
      for (int64_t k = 0; k < count; ++k) {
        hwy::Prefetch(from + (k + kRun) * row_stride + j);
#pragma GCC unroll 8
        for (int64_t v = 0; v < kPanelWidth; v += kLanes)
          store(panel + k * kPanelWidth + v, load(from + k * row_stride + j + v));
      }
    }
    for (int64_t k = 0; whole < b.columns && k < count; ++k) {
      for_vectors(b.columns - whole, [&](int64_t v, auto lanes) {
        store(panel + k * kPanelWidth + v, load(from + k * row_stride + whole + v, lanes));
      });
    }
  }
  return {to, stride};
}

// A, whose columns are contiguous, as strips of [depth][kTileRows]. Read in place, each step along the depth would
// fetch a cache line to use a third of it, and most of those lines would fall into the same few sets.
inline void pack_strips(float* to, const Matrix& a) {
  const int64_t depth = a.columns, whole = a.rows / kTileRows * kTileRows, stride = a.column_stride;
  const float* column = a.f32();
  for (int64_t k = 0; k < depth; ++k, column += stride, to += kTileRows) {
    for (int64_t i = 0; i < a.rows + kLine - 1; i += kLine) hwy::Prefetch(column + 8 * stride + i);
    for (int64_t i = 0; i < whole; i += kTileRows) std::memcpy(to + i * depth, column + i, kTileRows * sizeof(float));
    for (int64_t i = whole; i < a.rows; ++i) to[whole * depth + i - whole] = column[i];
  }
}

// Rounds to the nearest bf16, ties to even. The lower half of the result is left over from the rounding.
HWY_INLINE Words bf16_in_upper_half(Vec x) {
  const Words bits = hn::BitCast(kWords, x);
  return bits + hn::Set(kWords, 0x7fff) + hn::And(hn::ShiftRight<16>(bits), hn::Set(kWords, 1));
}

HWY_INLINE Vec rounded_to_bf16(Vec x) { return WidenedBf16::second(hn::BitCast(kFloats, bf16_in_upper_half(x))); }

HWY_INLINE Vec bf16_pairs(Vec first, Vec second) {
  return hn::Or(rounded_to_bf16(second), hn::BitCast(kFloats, hn::ShiftRight<16>(bf16_in_upper_half(first))));
}

inline int64_t pairs_size(int64_t depth, int64_t count) { return round_up(depth, kLanes) * round_up(count, kLanes); }

// A [depth, count] block as [depth / 2, count] pairs, laid out the same way round. An odd depth ends in a zero.
inline Matrix to_bf16_pairs(float* to, const Matrix& block) {
  const int64_t depth = divide_up(block.rows, 2), count = block.columns;
  const Pointer data{reinterpret_cast<std::byte*>(to), DType::f32};
  if (block.column_stride == 1) {
    const int64_t stride = round_up(count, kLanes);
    for (int64_t k = 0; k < depth; ++k) {
      const float *first = block.f32(2 * k), *second = 2 * k + 1 < block.rows ? block.f32(2 * k + 1) : nullptr;
      for_vectors(count, [&](int64_t j, auto lanes) {
        store(to + k * stride + j, bf16_pairs(load(first + j, lanes), second ? load(second + j, lanes) : zero()));
      });
    }
    return {data, depth, count, stride, 1};
  }
  const int64_t stride = round_up(depth, kLanes), size = block.rows;
  for (int64_t j = 0; j < count; ++j) {
    const float* from = block.f32() + j * block.column_stride;
    const auto vector_at = [&](int64_t k) {
      return k + kLanes <= size ? load(from + k) : k < size ? load(from + k, Part{size - k}) : zero();
    };
    for (int64_t k = 0; k < size; k += 2 * kLanes) {
      const Vec low = vector_at(k), high = vector_at(k + kLanes);
      store(to + j * stride + k / 2, bf16_pairs(hn::ConcatEven(kFloats, high, low), hn::ConcatOdd(kFloats, high, low)));
    }
  }
  return {data, depth, count, 1, stride};
}

}  // namespace heed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
