// Copies blocks of a product's operands into the order in which a tile reads them, and for bf16 into pairs.
#if defined(HEED_KERNELS_PACKING_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef HEED_KERNELS_PACKING_INL_H
#undef HEED_KERNELS_PACKING_INL_H
#else
#define HEED_KERNELS_PACKING_INL_H
#endif

#include <heed/autograd/kernels/cpu/tile-inl.h>

HWY_BEFORE_NAMESPACE();
namespace heed::kernels::HWY_NAMESPACE {

inline int64_t panels_size(int64_t words, int64_t columns) { return words * round_up(columns, kPanelWidth); }

// The ways to make words of elements. along() reads a contiguous depth of which `left` elements remain. across() reads
// a word's depth of rows, the last of them at `second` unless the depth has run out.
template <typename Stored>
struct AsFloats {
  using Element = Stored;
  static constexpr int64_t kPerWord = 1;
  static HWY_INLINE Vec along(const Element* from) { return load(from); }
  static HWY_INLINE Vec along(const Element* from, int64_t left) { return load(from, Part{left}); }
  template <typename Lanes>
  static HWY_INLINE Vec across(const Element* first, const Element* /*second*/, Lanes lanes) {
    return load(first, lanes);
  }
};
using PlainFloats = AsFloats<float>;

template <typename Element>
HWY_INLINE Vec last_pairs_along(const Element* from, int64_t left) {
  const Vec high = left > kLanes ? load(from + kLanes, Part{left - kLanes}) : zero();
  return pairs_along(load(from, Part{std::min(left, kLanes)}), high);
}

struct RoundedFloats {
  using Element = float;
  static constexpr int64_t kPerWord = 2;
  static HWY_INLINE Vec along(const float* from) { return pairs_along(load(from), load(from + kLanes)); }
  static HWY_NOINLINE Vec along(const float* from, int64_t left) { return last_pairs_along(from, left); }
  template <typename Lanes>
  static HWY_INLINE Vec across(const float* first, const float* second, Lanes lanes) {
    return pairs_across(load(first, lanes), second ? load(second, lanes) : zero());
  }
};

struct PlainHalves {
  using Element = Half;
  static constexpr int64_t kPerWord = 2;
  static HWY_INLINE Vec along(const Half* from) { return load_pairs(from); }
  static HWY_NOINLINE Vec along(const Half* from, int64_t left) { return last_pairs_along(from, left); }
  template <typename Lanes>
  static HWY_INLINE Vec across(const Half* first, const Half* second, Lanes lanes) {
    return paired(load_bits(first, lanes), second ? load_bits(second, lanes) : hn::Zero(kWords));
  }
};

template <typename Body>
HWY_INLINE void with_source(const Matrix& matrix, Precision precision, const Body& body) {
  if (precision == Precision::f32) return matrix.is_f32() ? body(PlainFloats{}) : body(AsFloats<Half>{});
  matrix.is_f32() ? body(RoundedFloats{}) : body(PlainHalves{});
}

HWY_INLINE void transpose(Vec (&v)[kLanes]) {
#if HWY_TARGET == HWY_AVX3
#pragma GCC unroll 4
  for (int round = 0; round < 4; ++round) {  // each moves one bit of the column's number into the row's
    Vec mixed[kLanes];
#pragma GCC unroll 8
    for (int64_t i = 0; i < kLanes / 2; ++i) {
      mixed[i] = hn::ConcatEven(kFloats, v[2 * i + 1], v[2 * i]);
      mixed[i + kLanes / 2] = hn::ConcatOdd(kFloats, v[2 * i + 1], v[2 * i]);
    }
#pragma GCC unroll 16
    for (int64_t i = 0; i < kLanes; ++i) v[i] = mixed[i];
  }
#else
#pragma GCC unroll 2
  for (int64_t i = 0; i < kLanes; i += 4) {  // within blocks of four lanes
    const Vec ac_low = hn::InterleaveLower(kFloats, v[i], v[i + 2]),
              ac_high = hn::InterleaveUpper(kFloats, v[i], v[i + 2]);
    const Vec bd_low = hn::InterleaveLower(kFloats, v[i + 1], v[i + 3]),
              bd_high = hn::InterleaveUpper(kFloats, v[i + 1], v[i + 3]);
    v[i] = hn::InterleaveLower(kFloats, ac_low, bd_low);
    v[i + 1] = hn::InterleaveUpper(kFloats, ac_low, bd_low);
    v[i + 2] = hn::InterleaveLower(kFloats, ac_high, bd_high);
    v[i + 3] = hn::InterleaveUpper(kFloats, ac_high, bd_high);
  }
#pragma GCC unroll 4
  for (int64_t i = 0; i + 4 < kLanes; ++i) {
    const Vec upper = hn::ConcatUpperUpper(kFloats, v[i + 4], v[i]);
    v[i] = hn::ConcatLowerLower(kFloats, v[i + 4], v[i]);
    v[i + 4] = upper;
  }
#endif
}

// Where a block is packed to: panels of `width` columns, a multiple of kLanes.
struct Packed {
  float* data;
  int64_t width, stride;

  float* column(int64_t j) const { return data + j / width * stride + j % width; }
};

// From a matrix whose columns are contiguous, in squares of vectors.
template <typename Source>
HWY_NOINLINE void pack_columns(const Packed to, const Matrix& b) {
  constexpr int64_t kStep = kLanes * Source::kPerWord;
  const int64_t stride = b.column_stride, depth = b.rows;
  for (int64_t j = 0; j < b.columns; j += kLanes) {
    const auto* from = b.data.as<typename Source::Element>() + j * stride;
    const int64_t count = std::min(kLanes, b.columns - j);
    float* out = to.column(j);
    for (int64_t k = 0; k < depth; k += kStep, out += kLanes * to.width) {
      Vec square[kLanes];
      if (count == kLanes && k + kStep <= depth) {
#pragma GCC unroll 16
        for (int64_t i = 0; i < kLanes; ++i) square[i] = Source::along(from + i * stride + k);
        transpose(square);
#pragma GCC unroll 16
        for (int64_t i = 0; i < kLanes; ++i) store(out + i * to.width, square[i]);
        continue;
      }
      Vec edge[kLanes];
      for (int64_t i = 0; i < kLanes; ++i) {
        const auto* row = from + i * stride + k;
        edge[i] = i >= count ? zero() : k + kStep <= depth ? Source::along(row) : Source::along(row, depth - k);
      }
      transpose(edge);
      for (int64_t i = 0; i < std::min(kLanes, divide_up(depth - k, Source::kPerWord)); ++i)
        store(out + i * to.width, edge[i]);
    }
  }
}

// From a matrix whose rows are contiguous. A few rows at a time: each is read in order, and each panel is written in
// runs of several cache lines.
template <typename Source>
HWY_NOINLINE void pack_rows(const Packed to, const Matrix& b) {
  constexpr int64_t kPer = Source::kPerWord, kRun = 8;
  const int64_t stride = b.row_stride, depth = b.rows, columns = b.columns;
  for (int64_t first = 0; first < depth; first += kRun) {
    const auto* from = row_of<typename Source::Element>(b, first);
    float* panel = to.data + first / kPer * to.width;
    const int64_t count = std::min(kRun, depth - first);
    int64_t within = 0;
    for_vectors(columns, [&](int64_t j, auto lanes) HEED_INLINE_LAMBDA {
      const auto pack = [&](int64_t k, bool has_second) HEED_INLINE_LAMBDA {
        const auto* row = from + k * stride + j;
        store(panel + k / kPer * to.width + within, Source::across(row, has_second ? row + stride : nullptr, lanes));
      };
      if (count == kRun && std::is_same_v<decltype(lanes), Whole>) {
#pragma GCC unroll 8
        for (int64_t k = 0; k < kRun; ++k) hwy::Prefetch(from + (k + 2 * kRun) * stride + j);
#pragma GCC unroll 8
        for (int64_t k = 0; k < kRun; k += kPer) pack(k, true);
      } else {
        for (int64_t k = 0; k < count; k += kPer) pack(k, k + 1 < count);
      }
      within += kLanes;
      if (within == to.width) within = 0, panel += to.stride;
    });
  }
}

// b is [depth, columns], and the precision f32 or bf16.
inline void pack_into(const Packed& to, const Matrix& b, Precision precision) {
  with_source(b, precision, [&]<typename Source>(Source) {
    b.column_stride == 1 ? pack_rows<Source>(to, b) : pack_columns<Source>(to, b);
  });
}

inline Panels pack_panels(float* to, const Matrix& b, Precision precision, int64_t width = kPanelWidth) {
  const Packed packed{to, width, words_in(b.rows, precision) * width};
  pack_into(packed, b, precision);
  return {to, packed.stride};
}

inline int64_t word_rows_size(int64_t rows, int64_t words) { return rows * round_up(words, kLine); }

// A, whose rows are contiguous, copied in bf16. Zeros fill each row's last vector.
inline Left copied_pairs(float* memory, const Matrix& a) {
  const int64_t depth = a.columns, stride = round_up(words_in(depth, Precision::bf16), kLine);
  const auto copy = [&]<typename Source>(Source) {
    for (int64_t i = 0; i < a.rows; ++i) {
      const auto* from = row_of<typename Source::Element>(a, i);
      float* to = memory + i * stride;
      int64_t k = 0;
      for (; k + 2 * kLanes <= depth; k += 2 * kLanes) store(to + k / 2, Source::along(from + k));
      if (k < depth) store(to + k / 2, Source::along(from + k, depth - k));
    }
  };
  a.is_f32() ? copy(RoundedFloats{}) : copy(PlainHalves{});
  return {memory, stride, 1};
}

// A, whose rows are contiguous: in place if they are whole words already, or else copied to `memory`.
inline Left word_rows(float* memory, const Matrix& a, Precision precision) {
  if (precision == Precision::f32) return {a.f32(), a.row_stride, 1};
  const bool is_aligned = reinterpret_cast<uintptr_t>(a.data.bytes) % sizeof(float) == 0;
  if (!a.is_f32() && is_aligned && a.columns % 2 == 0 && a.row_stride % 2 == 0) return {a.f32(), a.row_stride / 2, 1};
  return copied_pairs(memory, a);
}

// Words or floats in the working memory, as a matrix.
inline Matrix matrix_of(const float* data, int64_t rows, int64_t columns, int64_t row_stride) {
  return {{reinterpret_cast<std::byte*>(const_cast<float*>(data))}, rows, columns, row_stride};
}

}  // namespace heed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
