// bf16 in vectors. In memory it is a row of Half. A product reads it as pairs: each 32-bit word holds two neighbours
// along the depth, the first in its lower half. Pairs move as if they were floats.
#if defined(HEED_KERNELS_BF16_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef HEED_KERNELS_BF16_INL_H
#undef HEED_KERNELS_BF16_INL_H
#else
#define HEED_KERNELS_BF16_INL_H
#endif

#include <heed/autograd/kernels/cpu/vectors-inl.h>

HWY_BEFORE_NAMESPACE();
namespace heed::kernels::HWY_NAMESPACE {

using Half = uint16_t;
constexpr hn::Rebind<Half, decltype(kFloats)> kHalves;  // as many as a vector has floats
using Halves = hn::Vec<decltype(kHalves)>;

template <typename Element>
HWY_INLINE Element* row_of(const Matrix& matrix, int64_t row) {
  return matrix.data.as<Element>() + row * matrix.row_stride;
}

HWY_INLINE Vec first_of_pair(Vec pair) { return hn::BitCast(kFloats, hn::ShiftLeft<16>(hn::BitCast(kWords, pair))); }
HWY_INLINE Vec second_of_pair(Vec pair) { return hn::And(pair, hn::BitCast(kFloats, hn::Set(kWords, 0xffff0000))); }

// Rounds to the nearest bf16, ties to even, and gives its bits in the lower half.
HWY_INLINE Words bf16_bits(Vec x) {
  const Words bits = hn::BitCast(kWords, x);
  const Words rounded = bits + hn::Set(kWords, 0x7fff) + hn::And(hn::ShiftRight<16>(bits), hn::Set(kWords, 1));
  return hn::IfThenElse(hn::RebindMask(kWords, hn::IsNaN(x)), hn::Set(kWords, 0x7fc0), hn::ShiftRight<16>(rounded));
}

HWY_INLINE Vec paired(Words first, Words second) {
  return hn::BitCast(kFloats, hn::Or(first, hn::ShiftLeft<16>(second)));
}

// The instructions are in assembly, because their intrinsics would need a target that Highway 1.0 does not have.
#if HWY_TARGET == HWY_AVX3
HWY_INLINE bool has_native_bf16() { return HWY_LIKELY(__builtin_cpu_supports("avx512bf16")); }
#else
HWY_INLINE bool has_native_bf16() { return false; }
#endif

HWY_INLINE Halves narrowed(Vec x) {
#if HWY_TARGET == HWY_AVX3
  if (Halves halves; has_native_bf16()) {
    asm volatile("vcvtneps2bf16 %1, %0" : "=v"(halves.raw) : "v"(x.raw));
    return halves;
  }
#endif
  return hn::DemoteTo(kHalves, hn::BitCast(kIntegers, bf16_bits(x)));
}

// The pairs of a row that goes on from `low` to `high`.
HWY_INLINE Vec pairs_along(Vec low, Vec high) {
#if HWY_TARGET == HWY_AVX3
  if (Vec pairs; has_native_bf16()) {
    asm volatile("vcvtne2ps2bf16 %1, %2, %0" : "=v"(pairs.raw) : "v"(low.raw), "v"(high.raw));
    return pairs;
  }
#endif
  return paired(bf16_bits(hn::ConcatEven(kFloats, high, low)), bf16_bits(hn::ConcatOdd(kFloats, high, low)));
}

// Pairs each lane of one row with the same lane of the next.
HWY_INLINE Vec pairs_across(Vec first, Vec second) {
#if HWY_TARGET == HWY_AVX3
  if (has_native_bf16()) {
    const Words order = hn::Iota(kWords, 0) * hn::Set(kWords, 0x10001) + hn::Set(kWords, kLanes << 16);
    return hn::BitCast(kFloats,
                       Words{_mm512_permutexvar_epi16(order.raw, hn::BitCast(kWords, pairs_along(first, second)).raw)});
  }
#endif
  return paired(bf16_bits(first), bf16_bits(second));
}

constexpr hn::Repartition<Half, decltype(kFloats)> kPairs;
HWY_INLINE Vec load_pairs(const Half* from) { return hn::BitCast(kFloats, hn::LoadU(kPairs, from)); }
HWY_INLINE void store_pairs(Half* to, Vec pairs) { hn::StoreU(hn::BitCast(kPairs, pairs), kPairs, to); }

HWY_INLINE Words load_bits(const Half* from, Whole = {}) { return hn::PromoteTo(kWords, hn::LoadU(kHalves, from)); }
HWY_INLINE void store(Half* to, Vec v, Whole = {}) { hn::StoreU(narrowed(v), kHalves, to); }

#if HWY_TARGET == HWY_AVX3
HWY_INLINE Words load_bits(const Half* from, Part part) {
  return hn::PromoteTo(kWords, Halves{_mm256_maskz_loadu_epi16(mask_of(part), from)});
}
HWY_INLINE void store(Half* to, Vec v, Part part) { _mm256_mask_storeu_epi16(to, mask_of(part), narrowed(v).raw); }
#else
HWY_NOINLINE inline Words load_bits(const Half* from, Part part) {
  Half lanes[kLanes] = {};
  std::memcpy(lanes, from, part.count * sizeof(Half));
  return load_bits(lanes);
}

HWY_NOINLINE inline void store(Half* to, Vec v, Part part) {
  Half lanes[kLanes];
  store(lanes, v);
  std::memcpy(to, lanes, part.count * sizeof(Half));
}
#endif

template <typename Lanes = Whole>
HWY_INLINE Vec load(const Half* from, Lanes lanes = {}) {
  return hn::BitCast(kFloats, hn::ShiftLeft<16>(load_bits(from, lanes)));
}

template <typename To, typename From>
void convert_row(To* to, const From* from, int64_t size) {
  for_vectors(size, [&](int64_t i, auto lanes) { store(to + i, load(from + i, lanes), lanes); });
}

}  // namespace heed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
