// Vectors of the instruction set being compiled, and loops over them.
#if defined(HEED_KERNELS_VECTORS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef HEED_KERNELS_VECTORS_INL_H
#undef HEED_KERNELS_VECTORS_INL_H
#else
#define HEED_KERNELS_VECTORS_INL_H
#endif

#include <heed/autograd/kernels/allocator.h>
#include <heed/autograd/kernels/dropout_mask.h>
#include <heed/autograd/kernels/kernels.h>
#include <heed/autograd/kernels/threads.h>

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include <cstring>

// For a lambda that must keep its vectors in registers.
#define HEED_INLINE_LAMBDA __attribute__((always_inline))

HWY_BEFORE_NAMESPACE();
namespace heed::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> kFloats;
constexpr hn::ScalableTag<uint32_t> kWords;
constexpr hn::ScalableTag<int32_t> kIntegers;
using Vec = hn::Vec<decltype(kFloats)>;
using Words = hn::Vec<decltype(kWords)>;
using Integers = hn::Vec<decltype(kIntegers)>;
using Mask = hn::Mask<decltype(kFloats)>;
constexpr int64_t kLanes = hn::MaxLanes(kFloats);
constexpr int64_t kLine = 16;  // floats in a cache line

// Work is handed to another thread only in pieces of about this many elements.
constexpr int64_t kGrain = 1 << 13;
inline int64_t rows_per_task(int64_t columns) { return divide_up(kGrain, std::max<int64_t>(columns, 1)); }

HWY_INLINE Vec splat(double value) { return hn::Set(kFloats, static_cast<float>(value)); }
HWY_INLINE Vec zero() { return hn::Zero(kFloats); }
template <typename V>
HWY_INLINE Vec as_floats(V v) {
  return hn::BitCast(kFloats, v);
}
HWY_INLINE Integers as_integers(Vec v) { return hn::BitCast(kIntegers, v); }
HWY_INLINE float sum_of(Vec v) { return hn::GetLane(hn::SumOfLanes(kFloats, v)); }
HWY_INLINE float max_of(Vec v) { return hn::GetLane(hn::MaxOfLanes(kFloats, v)); }

// A row is whole vectors, and then perhaps part of one. No load or store touches memory past its end.
struct Whole {};
struct Part {
  int64_t count;
};

HWY_INLINE Vec load(const float* from, Whole = {}) { return hn::LoadU(kFloats, from); }
HWY_INLINE void store(float* to, Vec v, Whole = {}) { hn::StoreU(v, kFloats, to); }
HWY_INLINE Vec only(Whole, Vec v, Vec /*elsewhere*/ = zero()) { return v; }

HWY_INLINE Vec only(Part part, Vec v, Vec elsewhere = zero()) {
  return hn::IfThenElse(hn::FirstN(kFloats, part.count), v, elsewhere);
}

HWY_NOINLINE inline void copy_floats(float* to, const float* from, int64_t count) {
  std::memcpy(to, from, count * sizeof(float));
}

#if HWY_TARGET == HWY_AVX3
HWY_INLINE __mmask16 mask_of(Part part) { return static_cast<__mmask16>((1U << part.count) - 1); }
HWY_INLINE Vec load(const float* from, Part part) { return Vec{_mm512_maskz_loadu_ps(mask_of(part), from)}; }
HWY_INLINE void store(float* to, Vec v, Part part) { _mm512_mask_storeu_ps(to, mask_of(part), v.raw); }
#else
HWY_INLINE Vec load(const float* from, Part part) {
  float lanes[kLanes] = {};
  copy_floats(lanes, from, part.count);
  return load(lanes);
}

HWY_INLINE void store(float* to, Vec v, Part part) {
  float lanes[kLanes];
  store(lanes, v);
  copy_floats(to, lanes, part.count);
}
#endif

// Calls body(i, Whole or Part) for each vector of [0, size).
template <typename Body>
HWY_INLINE HWY_FLATTEN void for_vectors(int64_t size, const Body& body) {
  int64_t i = 0;
  for (; i + kLanes <= size; i += kLanes) body(i, Whole{});
  if (i < size) body(i, Part{size - i});
}

// Folds a row with step(total, i, Whole or Part) into four totals, so that no step waits for the one before it.
template <typename Step, typename Join>
HWY_INLINE HWY_FLATTEN Vec fold_vectors(int64_t size, Vec start, const Step& step, const Join& join) {
  Vec a = start, b = start, c = start, d = start;
  int64_t i = 0;
  for (; i + 4 * kLanes <= size; i += 4 * kLanes) {
    a = step(a, i, Whole{});
    b = step(b, i + kLanes, Whole{});
    c = step(c, i + 2 * kLanes, Whole{});
    d = step(d, i + 3 * kLanes, Whole{});
  }
  for (; i + kLanes <= size; i += kLanes) a = step(a, i, Whole{});
  if (i < size) b = step(b, i, Part{size - i});
  return join(join(a, b), join(c, d));
}

// The sum of term(i, Whole or Part).
template <typename Term>
HWY_INLINE HWY_FLATTEN float sum_vectors(int64_t size, const Term& term) {
  const auto step = [&](Vec total, int64_t i, auto lanes) { return total + only(lanes, term(i, lanes)); };
  return sum_of(fold_vectors(size, zero(), step, [](Vec a, Vec b) { return a + b; }));
}

inline float dot(const float* a, const float* b, int64_t size) {
  return sum_vectors(size, [&](int64_t i, auto lanes) { return load(a + i, lanes) * load(b + i, lanes); });
}

inline void add_row(float* to, const float* from, int64_t size) {
  for_vectors(size, [&](int64_t i, auto lanes) { store(to + i, load(to + i, lanes) + load(from + i, lanes), lanes); });
}

inline void scale_row(float* row, int64_t size, float factor) {
  for_vectors(size, [&](int64_t i, auto lanes) { store(row + i, load(row + i, lanes) * splat(factor), lanes); });
}

// channel_bits() of dropout_mask.h. `counters` is the row key's lower half plus channel * kChannelStep.
HWY_INLINE Mask dropped(Words counters, Words upper_half, int32_t threshold) {
  Words x = hn::Xor(counters, hn::ShiftRight<16>(counters)) * hn::Set(kWords, kFirstMultiplier);
  x = hn::Xor(hn::Xor(x, upper_half), hn::ShiftRight<13>(x)) * hn::Set(kWords, kSecondMultiplier);
  return hn::RebindMask(kFloats, hn::BitCast(kIntegers, hn::ShiftRight<1>(x)) < hn::Set(kIntegers, threshold));
}

// For the channels of one row in turn.
class DropoutMask {
 public:
  DropoutMask(uint64_t row, double rate)
      : counters_(hn::Set(kWords, static_cast<uint32_t>(row)) + hn::Iota(kWords, 0) * hn::Set(kWords, kChannelStep)),
        upper_(hn::Set(kWords, static_cast<uint32_t>(row >> 32))),
        threshold_(drop_threshold(rate)) {}

  HWY_INLINE Mask next_dropped() {
    const Mask mask = dropped(counters_, upper_, threshold_);
    counters_ = counters_ + hn::Set(kWords, static_cast<uint32_t>(kLanes * kChannelStep));
    return mask;
  }

 private:
  Words counters_, upper_;
  int32_t threshold_;
};

}  // namespace heed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
