// How a product multiplies its 32-bit words. Words and sums of integers move as if they were floats.
// Some instructions are in assembly, because their intrinsics would need a target that Highway 1.0 does not have.
#if defined(HEED_KERNELS_ARITHMETIC_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef HEED_KERNELS_ARITHMETIC_INL_H
#undef HEED_KERNELS_ARITHMETIC_INL_H
#else
#define HEED_KERNELS_ARITHMETIC_INL_H
#endif

#include <heed/autograd/kernels/cpu/bf16-inl.h>
#include <heed/autograd/kernels/cpu/extensions.h>

HWY_BEFORE_NAMESPACE();
namespace heed::kernels::HWY_NAMESPACE {

struct F32 {
  static constexpr Precision kPrecision = Precision::f32;
  static HWY_INLINE Vec multiply_add(Vec a, Vec b, Vec sum) { return hn::MulAdd(a, b, sum); }
};

struct WidenedBf16 {
  static constexpr Precision kPrecision = Precision::bf16;
  static HWY_INLINE Vec multiply_add(Vec a, Vec b, Vec sum) {
    return hn::MulAdd(first_of_pair(a), first_of_pair(b), hn::MulAdd(second_of_pair(a), second_of_pair(b), sum));
  }
};

#if HWY_TARGET == HWY_AVX3
struct NativeBf16 {
  static constexpr Precision kPrecision = Precision::bf16;
  static HWY_INLINE Vec multiply_add(Vec a, Vec b, Vec sum) {
    asm("vdpbf16ps %2, %1, %0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw));
    return sum;
  }
};
#else
using NativeBf16 = WidenedBf16;
#endif

#undef HEED_VNNI
#if HWY_TARGET == HWY_AVX2
#define HEED_VNNI "%{vex%} "
#else
#define HEED_VNNI ""
#endif

alignas(64) inline constexpr std::array<int16_t, 2 * kLanes> kOnes = [] {
  std::array<int16_t, 2 * kLanes> ones = {};
  ones.fill(1);
  return ones;
}();

// NEON multiplies signed bytes by signed bytes, so there A gets no offset.
constexpr bool kOffsetsBytes = HWY_TARGET != HWY_NEON;

// With `kDots`, by the dot-product instructions: VNNI, or Arm's SDOT. Every lane of `a` holds the same word.
template <bool kDots>
struct I16 {
  static constexpr Precision kPrecision = Precision::i16;
  static HWY_INLINE Vec multiply_add(Vec a, Vec b, Vec sum) {
#if HWY_TARGET == HWY_NEON
    const int16x8_t word = vreinterpretq_s16_f32(a.raw), pairs = vreinterpretq_s16_f32(b.raw);
    const int16x8_t apart = vuzp1q_s16(pairs, vrev32q_s16(pairs));  // the first of each pair, then the second
    const int32x4_t half = vmlal_laneq_s16(as_integers(sum).raw, vget_low_s16(apart), word, 0);
    sum = as_floats(Integers(vmlal_high_laneq_s16(half, apart, word, 1)));
#elif HWY_TARGET == HWY_SSE4
    sum = as_floats(as_integers(sum) + Integers{_mm_madd_epi16(as_integers(a).raw, as_integers(b).raw)});
    asm("" : "+x"(sum.raw));  // or the compiler gathers the products first, and runs out of registers
#else
    if constexpr (Vec pairs; kDots) {
      asm(HEED_VNNI "vpdpwssd %2, %1, %0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw));
    } else {
      asm("vpmaddwd %3, %2, %1\n\tvpaddd %1, %0, %0" : "+v"(sum.raw), "=&v"(pairs.raw) : "v"(a.raw), "v"(b.raw));
    }
#endif
    return sum;
  }
};

template <bool kDots>
struct Int8 {
  static constexpr Precision kPrecision = Precision::int8;
  static HWY_INLINE Vec multiply_add(Vec a, Vec b, Vec sum) {
#if HWY_TARGET == HWY_NEON
    const int8x16_t left = vreinterpretq_s8_f32(a.raw), right = vreinterpretq_s8_f32(b.raw);
    if constexpr (kDots) {
      asm(".arch armv8.2-a+crypto+dotprod\n\tsdot %0.4s, %1.16b, %2.16b" : "+w"(sum.raw) : "w"(left), "w"(right));
    } else {
      const int16x8_t pairs = vpaddq_s16(vmull_s8(vget_low_s8(left), vget_low_s8(right)), vmull_high_s8(left, right));
      sum = as_floats(Integers(vpadalq_s16(as_integers(sum).raw, pairs)));
    }
#elif HWY_TARGET == HWY_SSE4
    const __m128i pairs = _mm_maddubs_epi16(as_integers(a).raw, as_integers(b).raw);
    sum = as_floats(as_integers(sum) + Integers{_mm_madd_epi16(pairs, _mm_set1_epi16(1))});
    asm("" : "+x"(sum.raw));
#else
    if constexpr (Vec pairs; kDots) {
      asm(HEED_VNNI "vpdpbusd %2, %1, %0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw));
    } else {
      // The ones stay in memory, since the tile takes all of AVX2's registers.
      asm("vpmaddubsw %3, %2, %1\n\tvpmaddwd %4, %1, %1\n\tvpaddd %1, %0, %0"
          : "+v"(sum.raw), "=&v"(pairs.raw)
          : "v"(a.raw), "v"(b.raw), "m"(kOnes));
    }
#endif
    return sum;
  }
};

template <typename Body>
HWY_INLINE void with_integers(Precision precision, Extension extension, const Body& body) {
  constexpr bool kHasDots = HWY_TARGET != HWY_SSE4, kHasDotsOfPairs = kHasDots && HWY_TARGET != HWY_NEON;
  const bool dots = extension != Extension::none;
  if (precision == Precision::i16) return dots ? body(I16<kHasDotsOfPairs>{}) : body(I16<false>{});
  dots ? body(Int8<kHasDots>{}) : body(Int8<false>{});
}

HWY_INLINE Vec multiply_add_words(Precision precision, Vec a, Vec b, Vec sum) {
  return precision == Precision::bf16 ? WidenedBf16::multiply_add(a, b, sum) : F32::multiply_add(a, b, sum);
}

}  // namespace heed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
