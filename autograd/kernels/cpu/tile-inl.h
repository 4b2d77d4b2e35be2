// The heart of the matrix product: a tile of C stays in registers while a strip of A meets a panel of B.
#if defined(HEED_KERNELS_TILE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef HEED_KERNELS_TILE_INL_H
#undef HEED_KERNELS_TILE_INL_H
#else
#define HEED_KERNELS_TILE_INL_H
#endif

#include <heed/autograd/kernels/cpu/vectors-inl.h>

HWY_BEFORE_NAMESPACE();
namespace heed::kernels::HWY_NAMESPACE {

// With 16 registers, a tile has 12 sums, 2 vectors of B and 1 of A. With 32, it is twice as wide.
constexpr int64_t kTileRows = 6;
constexpr int64_t kTileVectors = HWY_TARGET == HWY_AVX3 || HWY_ARCH_ARM_A64 ? 4 : 2;
constexpr int64_t kPanelWidth = kTileVectors * kLanes;

// B, packed: panel p holds columns [p, p + 1) * kPanelWidth as [depth][kPanelWidth], padded to whole vectors.
struct Panels {
  const float* data;
  int64_t stride;  // from one panel to the next

  Panels from_row(int64_t row) const { return {data + row * kPanelWidth, stride}; }
};

// Rows of floats.
struct Rows {
  float* data = nullptr;
  int64_t stride = 0;
};

// c = a b + addend, for up to kTileRows rows.
struct Strip {
  const float* a;
  int64_t a_row_stride, a_depth_stride;
  Panels b;
  Rows c;
  int64_t rows, columns, depth;
  Rows addend = {};  // nothing, c itself, or a bias with stride 0
};

// In bf16, each 32-bit element of A and B is a pair: two neighbours along the depth, the first in the lower half.
// Packing moves pairs as if they were floats, and only these lines tell the difference.
struct F32 {
  static HWY_INLINE Vec multiply_add(Vec a, Vec b, Vec sum) { return hn::MulAdd(a, b, sum); }
};

struct WidenedBf16 {
  static HWY_INLINE Vec first(Vec pair) { return hn::BitCast(kFloats, hn::ShiftLeft<16>(hn::BitCast(kWords, pair))); }
  static HWY_INLINE Vec second(Vec pair) { return hn::And(pair, hn::BitCast(kFloats, hn::Set(kWords, 0xffff0000))); }
  static HWY_INLINE Vec multiply_add(Vec a, Vec b, Vec sum) {
    return hn::MulAdd(first(a), first(b), hn::MulAdd(second(a), second(b), sum));
  }
};

#if HWY_TARGET == HWY_AVX3
// In assembly, because the intrinsic would need a target of its own, which Highway 1.0 does not have.
struct NativeBf16 {
  static HWY_INLINE Vec multiply_add(Vec a, Vec b, Vec sum) {
    asm("vdpbf16ps %2, %1, %0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw));
    return sum;
  }
};
inline bool has_native_bf16() { return __builtin_cpu_supports("avx512bf16"); }
// On AMD the instruction runs at twice the rate of f32. On Intel it has not been measured.
inline bool prefers_bf16() { return has_native_bf16() && __builtin_cpu_is("amd"); }
#else
using NativeBf16 = WidenedBf16;
inline bool has_native_bf16() { return false; }
inline bool prefers_bf16() { return false; }
#endif

template <typename Arithmetic, int64_t kRows, int64_t kVectors, typename Lanes>
HWY_INLINE void multiply_tile(const Strip& strip, int64_t column, Lanes lanes) {
  const int64_t row_stride = strip.a_row_stride, depth_stride = strip.a_depth_stride;
  const float* a = strip.a;
  const float* b = strip.b.data + column / kPanelWidth * strip.b.stride + column % kPanelWidth;
  const Rows c{strip.c.data + column, strip.c.stride};

  // Each of a strip's first tiles fetches one row of the next strip, which the processor would not foresee.
  if (const int64_t tile = column / kPanelWidth; depth_stride == 1 && tile < kTileRows) {
    for (int64_t k = 0; k < strip.depth; k += kLine) __builtin_prefetch(a + (kTileRows + tile) * row_stride + k, 0, 2);
  }

  Vec sums[kRows][kVectors];
#pragma GCC unroll 8
  for (int64_t i = 0; i < kRows; ++i) {
#pragma GCC unroll 8
    for (int64_t v = 0; v < kVectors; ++v) {
      sums[i][v] = zero();
      if (v * kLanes % kLine == 0) hwy::Prefetch(c.data + i * c.stride + v * kLanes);
    }
  }

#pragma GCC unroll 2
  for (int64_t k = strip.depth; k > 0; --k, a += depth_stride, b += kPanelWidth) {
    Vec from_b[kVectors];
#pragma GCC unroll 8
    for (int64_t v = 0; v < kVectors; ++v) from_b[v] = load(b + v * kLanes);
#pragma GCC unroll 8
    for (int64_t i = 0; i < kRows; ++i) {
      const Vec from_a = hn::Set(kFloats, a[i * row_stride]);
#pragma GCC unroll 8
      for (int64_t v = 0; v < kVectors; ++v) sums[i][v] = Arithmetic::multiply_add(from_a, from_b[v], sums[i][v]);
    }
  }

  const Rows addend = strip.addend;
#pragma GCC unroll 8
  for (int64_t i = 0; i < kRows; ++i) {
#pragma GCC unroll 8
    for (int64_t v = 0; v < kVectors; ++v) {
      if (addend.data) sums[i][v] = sums[i][v] + load(addend.data + i * addend.stride + column + v * kLanes, lanes);
      store(c.data + i * c.stride + v * kLanes, sums[i][v], lanes);
    }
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

template <typename Arithmetic = F32>
void multiply(const Strip& strip) {
  switch (strip.rows) {
    case 1: return multiply_rows<Arithmetic, 1>(strip);
    case 2: return multiply_rows<Arithmetic, 2>(strip);
    case 3: return multiply_rows<Arithmetic, 3>(strip);
    case 4: return multiply_rows<Arithmetic, 4>(strip);
    case 5: return multiply_rows<Arithmetic, 5>(strip);
    default: return multiply_rows<Arithmetic, kTileRows>(strip);
  }
}

}  // namespace heed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
