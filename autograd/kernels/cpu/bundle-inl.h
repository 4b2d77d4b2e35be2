// Several vectors that take each step of a formula together. One alone would wait for each step to finish, and the
// processor does not look far enough ahead to find the next vector's work.
#if defined(HEED_KERNELS_BUNDLE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef HEED_KERNELS_BUNDLE_INL_H
#undef HEED_KERNELS_BUNDLE_INL_H
#else
#define HEED_KERNELS_BUNDLE_INL_H
#endif

#include <heed/autograd/kernels/cpu/bf16-inl.h>

HWY_BEFORE_NAMESPACE();
namespace heed::kernels::HWY_NAMESPACE {

constexpr int64_t kBundled = 4;

struct Bundle {
  HWY_INLINE Bundle() = default;  // GCC compiles an implicit one without the instruction set that NEON's vectors need
  Vec parts[kBundled];
};

HWY_INLINE Vec nth(Vec v, int64_t /*part*/) { return v; }
HWY_INLINE Vec nth(const Bundle& bundle, int64_t part) { return bundle.parts[part]; }

// The bundle of part(0), part(1)...
template <typename Function>
HWY_INLINE Bundle bundle_of(const Function& part) {
  Bundle bundle;
#pragma GCC unroll 4
  for (int64_t i = 0; i < kBundled; ++i) bundle.parts[i] = part(i);
  return bundle;
}

HWY_INLINE Bundle load_bundle(const float* from, int64_t stride = kLanes) {
  return bundle_of([&](int64_t i) HEED_INLINE_LAMBDA { return load(from + i * stride); });
}

HWY_INLINE void store_bundle(float* to, const Bundle& bundle, int64_t stride = kLanes) {
#pragma GCC unroll 4
  for (int64_t i = 0; i < kBundled; ++i) store(to + i * stride, bundle.parts[i]);
}

HWY_INLINE void store_bundle(Half* to, const Bundle& bundle) {
#pragma GCC unroll 2
  for (int64_t i = 0; i < kBundled; i += 2)
    store_pairs(to + i * kLanes, pairs_along(bundle.parts[i], bundle.parts[i + 1]));
}

HWY_INLINE Vec total_of(const Bundle& x) { return (x.parts[0] + x.parts[1]) + (x.parts[2] + x.parts[3]); }
HWY_INLINE Vec largest_of(const Bundle& x) {
  return hn::Max(hn::Max(x.parts[0], x.parts[1]), hn::Max(x.parts[2], x.parts[3]));
}

template <typename... Operands>
concept Bundled = (std::is_same_v<Operands, Bundle> || ...);

// Applies a function of vectors to vectors or bundles.
template <typename Function, typename... Operands>
HWY_INLINE auto each(const Function& function, const Operands&... operands) {
  if constexpr (Bundled<Operands...>) {
    return bundle_of([&](int64_t i) HEED_INLINE_LAMBDA { return function(nth(operands, i)...); });
  } else {
    return function(operands...);
  }
}

template <typename A, typename B>
  requires Bundled<A, B>
HWY_INLINE Bundle operator+(const A& a, const B& b) {
  return each([](Vec u, Vec v) HEED_INLINE_LAMBDA { return u + v; }, a, b);
}

template <typename A, typename B>
  requires Bundled<A, B>
HWY_INLINE Bundle operator-(const A& a, const B& b) {
  return each([](Vec u, Vec v) HEED_INLINE_LAMBDA { return u - v; }, a, b);
}

template <typename A, typename B>
  requires Bundled<A, B>
HWY_INLINE Bundle operator*(const A& a, const B& b) {
  return each([](Vec u, Vec v) HEED_INLINE_LAMBDA { return u * v; }, a, b);
}

template <typename A, typename B>
  requires Bundled<A, B>
HWY_INLINE Bundle operator/(const A& a, const B& b) {
  return each([](Vec u, Vec v) HEED_INLINE_LAMBDA { return u / v; }, a, b);
}

HWY_INLINE auto multiply_add(const auto& a, const auto& b, const auto& c) {
  return each([](Vec u, Vec v, Vec w) HEED_INLINE_LAMBDA { return hn::MulAdd(u, v, w); }, a, b, c);
}

// x < limit ? a : b
HWY_INLINE auto if_below(const auto& x, const auto& limit, const auto& a, const auto& b) {
  return each([](Vec u, Vec v, Vec yes, Vec no) HEED_INLINE_LAMBDA { return hn::IfThenElse(u < v, yes, no); }, x, limit,
              a, b);
}

HWY_INLINE auto magnitude(const auto& x) {
  return each([](Vec v) HEED_INLINE_LAMBDA { return hn::Abs(v); }, x);
}

}  // namespace heed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
