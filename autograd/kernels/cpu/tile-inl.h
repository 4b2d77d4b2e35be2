// The heart of the matrix product: a tile of C stays in registers while a strip of A meets a panel of B.
#if defined(HEED_KERNELS_TILE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef HEED_KERNELS_TILE_INL_H
#undef HEED_KERNELS_TILE_INL_H
#else
#define HEED_KERNELS_TILE_INL_H
#endif

#include <heed/autograd/kernels/cpu/arithmetic-inl.h>

HWY_BEFORE_NAMESPACE();
namespace heed::kernels::HWY_NAMESPACE {

// With 16 registers, a tile has 12 sums, 2 vectors of B and 1 of A. With 32, it is twice as wide.
constexpr int64_t kTileRows = 6;
constexpr int64_t kTileVectors = HWY_TARGET == HWY_AVX3 || HWY_ARCH_ARM_A64 ? 4 : 2;
constexpr int64_t kPanelWidth = kTileVectors * kLanes;

// B, packed: panel p holds columns [p, p + 1) * kPanelWidth as [words of depth][kPanelWidth], padded to whole vectors.
struct Panels {
  const float* data;
  int64_t stride;  // from one panel to the next

  Panels from_word(int64_t word) const { return {data + word * kPanelWidth, stride}; }
  // At the start of a panel, or anywhere within the last one.
  Panels from_column(int64_t column) const {
    return {data + column / kPanelWidth * stride + column % kPanelWidth, stride};
  }
};

// Rows of floats.
struct Rows {
  float* data = nullptr;
  int64_t stride = 0;
};

// A, as words. In integers, each block has a scale for each row.
struct Left {
  const float* data;
  int64_t row_stride, depth_stride;
  const float* scales = nullptr;
  int64_t block_stride = 0;  // of both

  Left from_row(int64_t row) const {
    return {data + row * row_stride, row_stride, depth_stride, scales ? scales + row : nullptr, block_stride};
  }
  Left from_block(int64_t block) const {
    return {data + block * block_stride, row_stride, depth_stride, scales + block * block_stride, block_stride};
  }
};

// Asks for a few rows to come into the cache of that level, which the processor would not foresee.
template <int kLevel = 1>
HWY_INLINE void prefetch_rows(const Matrix& matrix, int64_t row, int64_t rows, int64_t column, int64_t columns) {
  const int64_t element = matrix.is_f32() ? 4 : 2, stride = matrix.row_stride * element;
  const std::byte* first = matrix.data.bytes + row * stride + column * element;
  for (int64_t i = 0; i < rows; ++i, first += stride) {
    for (int64_t offset = 0; offset < columns * element; offset += 64)
      __builtin_prefetch(first + offset, 0, 4 - kLevel);
  }
}

// Brings a matrix into the L2 cache while tiles are at work, a little at a time: many requests at once would take all
// the places for pending loads, and stall the tile.
class Lookahead {
 public:
  static constexpr int64_t kBytes = 128, kWordsBetween = kLanes == kLine ? 8 : 16;

  Lookahead() = default;
  explicit Lookahead(const Matrix& matrix) {
    const Matrix lines = matrix.column_stride == 1 ? matrix : matrix.transposed();
    const int64_t element = lines.is_f32() ? 4 : 2;
    row_ = lines.data.bytes, rows_ = lines.rows;
    stride_ = lines.row_stride * element, length_ = lines.columns * element;
  }

  int64_t fetches() const { return rows_ * divide_up(length_, kBytes); }

  HWY_INLINE bool fetch() {
    if (rows_ <= 0) return false;
    __builtin_prefetch(row_ + offset_, 0, 2);
    __builtin_prefetch(row_ + offset_ + kBytes / 2, 0, 2);
    offset_ += kBytes;
    if (offset_ >= length_) offset_ = 0, row_ += stride_, --rows_;
    return true;
  }

 private:
  const std::byte* row_ = nullptr;
  int64_t rows_ = 0, stride_ = 0, length_ = 0, offset_ = 0;
};

struct Upcoming {
  Lookahead a, b;

  HWY_INLINE bool fetch() {  // false when all has been asked for
    const bool of_a = a.fetch();
    return b.fetch() || of_a;
  }
};

// c = a b + addend, for the rows of one tile.
struct Strip {
  Left a;
  Panels b;
  Rows c;
  int64_t rows, columns, words;
  Precision precision;
  Rows addend = {};          // nothing, c itself, or a bias with stride 0
  Half* narrow_c = nullptr;  // takes the place of c.data
  Upcoming* upcoming = nullptr;
};

// A transposed A lies in groups of a cache line of rows, which make strips of 6, 5 and 5.
constexpr int64_t strip_rows(int64_t rows_left) { return divide_up(rows_left, divide_up(rows_left, kTileRows)); }

template <Precision kPrecision>
HWY_INLINE Vec first_sum(const float* header) {
  return kPrecision == Precision::int8 && kOffsetsBytes ? load(header + kPanelWidth) : zero();
}

HWY_INLINE Vec add_block(Integers sum, float scale_of_a, Vec scales_of_b, Vec before) {
  return hn::MulAdd(hn::ConvertTo(kFloats, sum) * scales_of_b, hn::Set(kFloats, scale_of_a), before);
}

// In integers, it takes one block: `b` is at its header.
template <typename Arithmetic, int64_t kRows, int64_t kVectors, typename Lanes>
HWY_INLINE void multiply_words(const Strip& strip, const Left& left_words, const float* b, int64_t words, Rows addend,
                               int64_t column, Lanes lanes) {
  constexpr Precision kPrecision = Arithmetic::kPrecision;
  constexpr int64_t kAhead = 1024;  // in words
  const int64_t row_stride = left_words.row_stride, depth_stride = left_words.depth_stride;
  const float *a = left_words.data, *header = b;
  b += header_words(kPrecision) * kPanelWidth;

  Vec sums[kRows][kVectors];
#pragma GCC unroll 8
  for (int64_t i = 0; i < kRows; ++i) {
#pragma GCC unroll 8
    for (int64_t v = 0; v < kVectors; ++v) sums[i][v] = first_sum<kPrecision>(header + v * kLanes);
  }

  const auto step = [&]() HEED_INLINE_LAMBDA {
    Vec from_b[kVectors];
#pragma GCC unroll 8
    for (int64_t v = 0; v < kVectors; ++v) from_b[v] = load(b + v * kLanes);
#pragma GCC unroll 8
    for (int64_t i = 0; i < kRows; ++i) {
      const Vec from_a = hn::Set(kFloats, a[i * row_stride]);
#pragma GCC unroll 8
      for (int64_t v = 0; v < kVectors; ++v) sums[i][v] = Arithmetic::multiply_add(from_a, from_b[v], sums[i][v]);
    }
    // So few rows wait for B, which is packed already and comes from memory.
    for (int64_t j = 0; is_integer(kPrecision) && kRows <= 4 && j < kPanelWidth; j += kLine)
      __builtin_prefetch(b + kAhead + j, 0, 2);
    a += depth_stride, b += kPanelWidth;
  };
  constexpr int64_t kUnrolled = kVectors == kTileVectors ? 4 : 1;
  for (int64_t k = words % kUnrolled; k > 0; --k) step();
  const float* const end = b + words / kUnrolled * kUnrolled * kPanelWidth;
  while (b != end) {
    const bool fetches = kVectors == kTileVectors && strip.upcoming && strip.upcoming->fetch();
    const float* pause = fetches ? b + std::min(end - b, Lookahead::kWordsBetween * kPanelWidth) : end;
    do {
#pragma GCC unroll 4
      for (int64_t k = 0; k < kUnrolled; ++k) step();
    } while (b != pause);
  }

  const auto for_sums = [&](auto* row, int64_t stride, const auto& body) HEED_INLINE_LAMBDA {
#pragma GCC unroll 8
    for (int64_t i = 0; i < kRows; ++i, row += stride) {
      asm("" : "+r"(row));  // or the compiler works out all 24 addresses ahead, and runs out of registers
#pragma GCC unroll 8
      for (int64_t v = 0; v < kVectors; ++v) body(sums[i][v], row + v * kLanes, i, v);
    }
  };
  const auto total = [&](Vec sum, int64_t i, int64_t v, Vec before) HEED_INLINE_LAMBDA {
    if constexpr (!is_integer(kPrecision)) return sum + before;
    return add_block(as_integers(sum), left_words.scales[i], load(header + v * kLanes), before);
  };
  if (addend.data) {
    for_sums(addend.data + column, addend.stride,
             [&](Vec& sum, const float* from, int64_t i, int64_t v)
                 HEED_INLINE_LAMBDA { sum = total(sum, i, v, load(from, lanes)); });
  } else if (is_integer(kPrecision)) {
    for_sums(header, 0,
             [&](Vec& sum, const float*, int64_t i, int64_t v) HEED_INLINE_LAMBDA { sum = total(sum, i, v, zero()); });
  }
  const auto write = [&](Vec sum, auto* to, int64_t, int64_t) HEED_INLINE_LAMBDA { store(to, sum, lanes); };
  if (kPrecision == Precision::bf16 && strip.narrow_c) return for_sums(strip.narrow_c + column, strip.c.stride, write);
  for_sums(strip.c.data + column, strip.c.stride, write);
}

template <typename Arithmetic, int64_t kRows, int64_t kVectors, typename Lanes>
HWY_INLINE void multiply_tile(const Strip& strip, int64_t column, Lanes lanes) {
  constexpr Precision kPrecision = Arithmetic::kPrecision;
  const float* b = strip.b.from_column(column).data;
  if constexpr (is_integer(kPrecision)) {
    constexpr int64_t kBlockWords = words_in(kBlockDepth, kPrecision),
                      kSize = packed_words(kBlockDepth, kPrecision) * kPanelWidth;
    for (int64_t block = 0; block * kBlockWords < strip.words; ++block) {
      multiply_words<Arithmetic, kRows, kVectors>(strip, strip.a.from_block(block), b + block * kSize,
                                                  std::min(kBlockWords, strip.words - block * kBlockWords),
                                                  block == 0 ? strip.addend : strip.c, column, lanes);
    }
  } else {
    multiply_words<Arithmetic, kRows, kVectors>(strip, strip.a, b, strip.words, strip.addend, column, lanes);
  }
}

template <typename Arithmetic, int64_t kRows>
HWY_NOINLINE void multiply_rows(const Strip& strip) {
  int64_t j = 0;
  for (; j + kPanelWidth <= strip.columns; j += kPanelWidth)
    multiply_tile<Arithmetic, kRows, kTileVectors>(strip, j, Whole{});
  if (kTileVectors > 2 && j + 2 * kLanes <= strip.columns) {
    multiply_tile<Arithmetic, kRows, 2>(strip, j, Whole{});
    j += 2 * kLanes;
  }
  if (j + kLanes <= strip.columns) {
    multiply_tile<Arithmetic, kRows, 1>(strip, j, Whole{});
    j += kLanes;
  }
  if (j < strip.columns) multiply_tile<Arithmetic, kRows, 1>(strip, j, Part{strip.columns - j});
}

template <typename Arithmetic>
HWY_INLINE void multiply_by(const Strip& strip) {
  switch (strip.rows) {
    case 1: return multiply_rows<Arithmetic, 1>(strip);
    case 2: return multiply_rows<Arithmetic, 2>(strip);
    case 3: return multiply_rows<Arithmetic, 3>(strip);
    case 4: return multiply_rows<Arithmetic, 4>(strip);
    case 5: return multiply_rows<Arithmetic, 5>(strip);
    default: return multiply_rows<Arithmetic, kTileRows>(strip);
  }
}

inline void multiply(const Strip& strip, Extension extension = Extension::none) {
  if (strip.precision == Precision::f32) return multiply_by<F32>(strip);
  if (strip.precision == Precision::bf16)
    return has_native_bf16() ? multiply_by<NativeBf16>(strip) : multiply_by<WidenedBf16>(strip);
  with_integers(strip.precision, extension, [&]<typename Arithmetic>(Arithmetic) { multiply_by<Arithmetic>(strip); });
}

}  // namespace heed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
