// Rounds operands to integers while packing them, as packed_matrix.h describes.
#if defined(HEED_KERNELS_ROUNDING_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef HEED_KERNELS_ROUNDING_INL_H
#undef HEED_KERNELS_ROUNDING_INL_H
#else
#define HEED_KERNELS_ROUNDING_INL_H
#endif

#include <heed/autograd/kernels/cpu/packing-inl.h>

HWY_BEFORE_NAMESPACE();
namespace heed::kernels::HWY_NAMESPACE {

// After this is added, a float's lowest bits are those of the nearest integer.
constexpr float kRounder = 0x1.8p23F;

HWY_INLINE Vec rounded(Vec x, Vec factor, float offset = 0) {
  return hn::MulAdd(x, factor, hn::Set(kFloats, kRounder + offset));
}

HWY_INLINE Vec lower_halves(Vec low, Vec high) {
  return as_floats(hn::ConcatEven(kPairs, hn::BitCast(kPairs, high), hn::BitCast(kPairs, low)));
}

HWY_INLINE Vec lower_bytes(Vec low, Vec high) {
  constexpr hn::Repartition<uint8_t, decltype(kFloats)> kBytes;
  return as_floats(hn::ConcatEven(kBytes, hn::BitCast(kBytes, high), hn::BitCast(kBytes, low)));
}

HWY_INLINE Vec scale_of_squares(Vec squares) {
  return hn::Sqrt(squares + splat(kLeastSquares)) * splat(1 / kBlockLength);
}

// One block of up to 2 * kLine contiguous rows, to rows of words and their scales. Zeros fill each row's last cache
// line.
template <typename Element>
void round_rows_to_i16(float* words, float* scales, const Matrix& block) {
  constexpr int64_t kStride = words_in(kBlockDepth, Precision::i16);
  const int64_t depth = block.columns, whole = depth / (2 * kLanes) * (2 * kLanes);
  HWY_ALIGN float factors[2 * kLine];
  store(factors + (block.rows - 1) / kLanes * kLanes, zero());
  for (int64_t i = 0; i < block.rows; ++i) {
    const Element* row = row_of<Element>(block, i);
    const auto step = [row](Vec sum, int64_t k, auto lanes) {
      return hn::MulAdd(load(row + k, lanes), load(row + k, lanes), sum);
    };
    factors[i] = sum_of(fold_vectors(depth, zero(), step, [](Vec a, Vec b) { return a + b; }));
  }
  for (int64_t i = 0; i < block.rows; i += kLanes) {
    const Vec scale = scale_of_squares(load(factors + i));
    store(scales + i, scale);
    store(factors + i, splat(1) / scale);
  }
  for (int64_t i = 0; i < block.rows; ++i) {
    const Element* row = row_of<Element>(block, i);
    const Vec factor = splat(factors[i]);
    const auto write = [&, to = words + i * kStride](int64_t k, Vec low, Vec high) HEED_INLINE_LAMBDA {
      store(to + k / 2, lower_halves(rounded(low, factor), rounded(high, factor)));
    };
    for (int64_t k = 0; k < whole; k += 2 * kLanes) write(k, load(row + k), load(row + k + kLanes));
    if (whole == depth) continue;
    const int64_t left = depth - whole;
    write(whole, load(row + whole, Part{std::min(left, kLanes)}),
          left > kLanes ? load(row + whole + kLanes, Part{left - kLanes}) : zero());
  }
}

// Multiplies a run by the Hadamard matrix, which makes it sqrt(kRotated) times as long.
HWY_INLINE void rotate(Vec (&run)[kRotated / kLanes]) {
  constexpr int64_t kCount = kRotated / kLanes;
#pragma GCC unroll 4
  for (int32_t gap = 1; gap < kLanes; gap *= 2) {
    const Integers lane = hn::Iota(kIntegers, 0), bit = hn::Set(kIntegers, gap);
    const Vec sign = hn::IfThenElse(hn::RebindMask(kFloats, hn::TestBit(lane, bit)), splat(-1), splat(1));
    const auto partners = hn::IndicesFromVec(kFloats, hn::Xor(lane, bit));
#pragma GCC unroll 16
    for (Vec& v : run)
      v = hn::MulAdd(v, sign,
                     gap == 1   ? hn::Shuffle2301(v)
                     : gap == 2 ? hn::Shuffle1032(v)
                                : hn::TableLookupLanes(v, partners));
  }
#pragma GCC unroll 4
  for (int64_t gap = 1; gap < kCount; gap *= 2) {
#pragma GCC unroll 16
    for (int64_t i = 0; i < kCount; ++i) {
      if ((i & gap) != 0) continue;
      const Vec a = run[i], b = run[i + gap];
      run[i] = a + b, run[i + gap] = a - b;
    }
  }
}

// One block of a row to bytes. Gives its scale. A weight's `offset` is for its header.
template <bool kIsWeight>
HWY_INLINE float round_row_to_int8(float* words, const float* row, int64_t depth, float* offset) {
  HWY_ALIGN float turned[kBlockDepth];
  // Magnitudes are compared by their bits, so that a NaN is the largest.
  Integers largest = hn::Zero(kIntegers);
  for (int64_t k = 0; k < depth; k += kRotated) {
    const float* from = row + k;
    if (k + kRotated > depth) {
      std::fill_n(turned + k, kRotated, 0.0F);
      copy_floats(turned + k, from, depth - k);
      from = turned + k;
    }
    Vec run[kRotated / kLanes];
#pragma GCC unroll 16
    for (int64_t i = 0; i < kRotated / kLanes; ++i) run[i] = load(from + i * kLanes);
    rotate(run);
#pragma GCC unroll 16
    for (int64_t i = 0; i < kRotated / kLanes; ++i) {
      store(turned + k + i * kLanes, run[i]);
      largest = hn::Max(largest, as_integers(hn::Abs(run[i])));
      if (kIsWeight) largest = hn::Max(largest, as_integers(hn::Abs(run[i] + hn::Shuffle2301(run[i]))));
    }
  }
  constexpr float kShrink = 1.0F / 8;  // 1 / sqrt(kRotated)
  const float scale =
      hn::GetLane(as_floats(hn::MaxOfLanes(kIntegers, largest))) * (kShrink / kLargestByte) + kLeastScale;
  const Vec factor = splat(kShrink / scale);
  Words sum = hn::Zero(kWords);
  for (int64_t k = 0; k < round_up(depth, kRotated); k += 4 * kLanes) {
    Vec v[4];
#pragma GCC unroll 4
    for (int64_t i = 0; i < 4; ++i) {
      v[i] = rounded(load(turned + k + i * kLanes), factor, !kIsWeight && kOffsetsBytes ? kByteOffset : 0);
      if (kIsWeight) sum = sum + hn::BitCast(kWords, v[i]) - hn::BitCast(kWords, splat(kRounder));
    }
    store(words + k / 4, lower_bytes(lower_halves(v[0], v[1]), lower_halves(v[2], v[3])));
  }
  if (kIsWeight) *offset = std::bit_cast<float>(0 - kByteOffset * hn::GetLane(hn::SumOfLanes(kWords, sum)));
  return scale;
}

constexpr int64_t kMostRounded = 2 * kLine;  // rows of A at a time

inline int64_t rounded_rows_size(int64_t rows, int64_t depth, Precision precision) {
  return divide_up(depth, kBlockDepth) * (kMostRounded + rows * words_in(kBlockDepth, precision));
}

// A, whose rows are contiguous.
HWY_NOINLINE inline Left round_rows(float* memory, const Matrix& a, Precision precision) {
  const int64_t stride = words_in(kBlockDepth, precision), block_size = rounded_rows_size(a.rows, 1, precision);
  float* scales = memory;
  for (int64_t k = 0; k < a.columns; k += kBlockDepth, scales += block_size) {
    const Matrix block = a.take_columns(k, std::min(kBlockDepth, a.columns - k));
    float* words = scales + kMostRounded;
    if (precision == Precision::i16) round_rows_to_i16<float>(words, scales, block);
    for (int64_t i = 0; precision == Precision::int8 && i < a.rows; ++i)
      scales[i] = round_row_to_int8<false>(words + i * stride, block.f32(i), block.columns, nullptr);
  }
  return {memory + kMostRounded, stride, 1, memory, block_size};
}

// From a matrix whose columns are contiguous: each is rounded as it lies, and then the words are transposed.
HWY_NOINLINE inline void round_columns(const PackedMatrix& to, const Matrix& b) {
  const int64_t stride = words_in(kBlockDepth, to.precision);
  HWY_ALIGN float words[kLine * words_in(kBlockDepth, Precision::i16)];
  for (int64_t j = 0; j < b.columns; j += kLine) {
    for (int64_t k = 0; k < b.rows; k += kBlockDepth) {
      const Matrix block = b.transposed()
                               .take_rows(j, std::min(kLine, b.columns - j))
                               .take_columns(k, std::min(kBlockDepth, b.rows - k));
      const auto header = [&](int64_t i) { return to.header(k, j + i); };
      HWY_ALIGN float scales[kLine] = {}, offsets[kLine] = {};
      if (to.precision == Precision::i16)
        (b.is_f32() ? round_rows_to_i16<float> : round_rows_to_i16<Half>)(words, scales, block);
      for (int64_t i = 0; to.precision == Precision::int8 && i < block.rows; ++i)
        scales[i] = round_row_to_int8<true>(words + i * stride, block.f32(i), block.columns, offsets + i);
      for (int64_t i = 0; i < block.rows; i += kLanes) {
        store(header(i), load(scales + i));
        if (to.precision == Precision::int8) store(header(i) + to.width, load(offsets + i));
      }
      pack_columns<PlainFloats>(
          {header(0) + header_words(to.precision) * to.width, to.width, to.stride},
          matrix_of(words, block.rows, words_in(block.columns, to.precision), stride).transposed());
    }
  }
}

// One block of kVectors of columns, from the column `j` of `block`, whose rows are contiguous.
template <typename Element, int64_t kVectors, typename Lanes>
HWY_INLINE void round_across(const PackedMatrix& to, const Matrix& block, int64_t j, float* sums, Lanes lanes) {
  constexpr int64_t kAhead = 16;
  const int64_t depth = block.rows, stride = block.row_stride, width = to.width;
  const auto for_each = [](const auto& body) HEED_INLINE_LAMBDA {
#pragma GCC unroll 4
    for (int64_t v = 0; v < kVectors; ++v) body(v);
  };
  Vec squares[kVectors], totals[kVectors], factors[kVectors];
  float* places[kVectors];
  for_each([&](int64_t v) HEED_INLINE_LAMBDA { squares[v] = totals[v] = zero(); });
  const Element* row = row_of<Element>(block, 0) + j;
  for (int64_t k = 0; k < depth; ++k, row += stride) {
    for_each([&](int64_t v) HEED_INLINE_LAMBDA {
      if (v * kLanes % kLine == 0) hwy::Prefetch(row + kAhead * stride + v * kLanes);
      const Vec x = load(row + v * kLanes, lanes);
      squares[v] = hn::MulAdd(x, x, squares[v]), totals[v] = totals[v] + x;
    });
  }
  for_each([&](int64_t v) HEED_INLINE_LAMBDA {
    const Vec scale = scale_of_squares(squares[v]);
    places[v] = to.header(0, j + v * kLanes), factors[v] = splat(1) / scale;
    store(places[v], scale);
    if (sums) store(sums + j + v * kLanes, load(sums + j + v * kLanes, lanes) + totals[v], lanes);
  });
  row = row_of<Element>(block, 0) + j;
  for (int64_t k = 0, word = width; k < depth; k += 2, row += 2 * stride, word += width) {
    const Element* second = k + 1 < depth ? row + stride : nullptr;
    for_each([&](int64_t v) HEED_INLINE_LAMBDA {
      if (v * kLanes % kLine == 0) {
        __builtin_prefetch(row + (kVectors + v) * kLanes, 0, 2);
        __builtin_prefetch(row + stride + (kVectors + v) * kLanes, 0, 2);
      }
      const Vec low = rounded(load(row + v * kLanes, lanes), factors[v]);
      const Vec high = rounded(second ? load(second + v * kLanes, lanes) : zero(), factors[v]);
      const Words first_only = hn::And(hn::BitCast(kWords, low), hn::Set(kWords, 0xffff));
      store(places[v] + word, paired(first_only, hn::BitCast(kWords, high)));
    });
  }
}

// From a matrix whose rows are contiguous, to i16. Its columns' sums are added to `sums`, if that is not null.
template <typename Element>
HWY_NOINLINE void round_across(const PackedMatrix& to, const Matrix& b, float* sums) {
  for (int64_t k = 0; k < b.rows; k += kBlockDepth) {
    const Matrix block = b.take_rows(k, std::min(kBlockDepth, b.rows - k));
    const PackedMatrix part = to.take(k, block.rows, 0, b.columns);
    int64_t j = 0;
    for (; j + 4 * kLanes <= b.columns; j += 4 * kLanes) round_across<Element, 4>(part, block, j, sums, Whole{});
    for (; j + 2 * kLanes <= b.columns; j += 2 * kLanes) round_across<Element, 2>(part, block, j, sums, Whole{});
    for (; j < b.columns; j += kLanes)
      round_across<Element, 1>(part, block, j, sums, Part{std::min(kLanes, b.columns - j)});
  }
}

// In int8, b must be f32, with contiguous columns.
inline void round_panels(const PackedMatrix& to, const Matrix& b, float* sums = nullptr) {
  if (b.row_stride == 1 && !sums) return round_columns(to, b);
  b.is_f32() ? round_across<float>(to, b, sums) : round_across<Half>(to, b, sums);
}

inline void pack(const PackedMatrix& to, const Matrix& b) {
  // Tasks follow each other as the memory does.
  const bool by_columns = b.row_stride == 1;
  const int64_t rows = by_columns ? b.rows : kBlockDepth, columns = 4 * kLine, across = divide_up(b.columns, columns);
  parallel_for(divide_up(b.rows, rows) * across, [&](int64_t task) {
    const int64_t k = task / across * rows, j = task % across * columns;
    const Matrix part = b.take_rows(k, std::min(rows, b.rows - k)).take_columns(j, std::min(columns, b.columns - j));
    round_panels(to.take(k, part.rows, j, part.columns), part);
  });
}

}  // namespace heed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
