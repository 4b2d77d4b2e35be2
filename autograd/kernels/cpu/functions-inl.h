// exp and the activations, on vectors or bundles. They are good to a few units in the last place, and a NaN stays one.
#if defined(HEED_KERNELS_FUNCTIONS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef HEED_KERNELS_FUNCTIONS_INL_H
#undef HEED_KERNELS_FUNCTIONS_INL_H
#else
#define HEED_KERNELS_FUNCTIONS_INL_H
#endif

#include <heed/autograd/kernels/activations.h>
#include <heed/autograd/kernels/cpu/bundle-inl.h>

HWY_BEFORE_NAMESPACE();
namespace heed::kernels::HWY_NAMESPACE {

template <typename V, typename... Rest>
HWY_INLINE auto polynomial(const V& x, double constant, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return splat(constant);
  } else {
    return multiply_add(polynomial(x, rest...), x, splat(constant));
  }
}

#if HWY_TARGET == HWY_AVX3
HWY_INLINE Vec fraction_of(Vec t) {
  return Vec{_mm512_maskz_reduce_ps(0xffff, t.raw, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC)};
}
HWY_INLINE Vec times_whole_power(Vec x, Vec t) { return Vec{_mm512_maskz_scalef_ps(0xffff, x.raw, t.raw)}; }
#else
HWY_INLINE Vec fraction_of(Vec t) { return t - hn::Floor(t); }
HWY_INLINE Vec times_whole_power(Vec x, Vec t) {
  const Vec biased = hn::Floor(t) + splat(0x1p23 + 127);  // has floor(t) + 127 in its lowest bits
  return hn::IfThenZeroElse(t < splat(-126), x * hn::BitCast(kFloats, hn::ShiftLeft<23>(hn::BitCast(kWords, biased))));
}
#endif

// 2^t = 2^r 2^floor(t). The polynomial for 2^r has the least relative error on [0, 1]: 8e-8. t must be below 127.
template <typename V>
HWY_INLINE V bounded_exp2(const V& t) {
  const V r = each([](Vec v) HEED_INLINE_LAMBDA { return fraction_of(v); }, t);
  const V power = polynomial(r, 1, 0.693151312, 0.24016445, 0.0557999139, 0.00901702925, 0.00186713057);
  return each([](Vec x, Vec v) HEED_INLINE_LAMBDA { return times_whole_power(x, v); }, power, t);
}

template <typename V>
HWY_INLINE V capped_exp2(const V& t) {
  return bounded_exp2(if_below(splat(126), t, splat(126), t));
}

// For x up to about 0. Far below that it loses digits, but what it gives there is next to nothing.
template <typename V>
HWY_INLINE V bounded_exp(const V& x) {
  return bounded_exp2(x * splat(std::numbers::log2e));
}

// e^x = (2^t)^2 (1 + rest), where `rest` is what rounding took from t. Squaring overflows and underflows where e^x
// does.
HWY_INLINE Vec exp(Vec x) {
  constexpr double kLn4 = 2 * std::numbers::ln2, kLn4Upper = static_cast<float>(kLn4);
  const Vec t = x * splat(1 / kLn4), root = capped_exp2(t);
  const Vec rest = hn::NegMulAdd(t, splat(kLn4 - kLn4Upper), hn::NegMulAdd(t, splat(kLn4Upper), x));
  return root * hn::MulAdd(root, hn::IfThenElseZero(hn::Abs(x) < splat(128), rest), root);
}

// 1 / (1 + 2^t), which is sigmoid(x) for t = x * kToSigmoid.
constexpr double kToSigmoid = -std::numbers::log2e;
template <typename V>
HWY_INLINE V falling_sigmoid(const V& t) {
  return splat(1) / (splat(1) + capped_exp2(t));
}

template <typename V>
struct WithSlope {
  V value, slope;
};

template <Activation kActivation, typename V>
HWY_INLINE WithSlope<V> activated(const V& x) {
  const Vec one = splat(1);
  if constexpr (kActivation == Activation::none) {
    return {x, each([&](Vec) HEED_INLINE_LAMBDA { return one; }, x)};
  } else if constexpr (kActivation == Activation::relu) {
    return {if_below(x, zero(), zero(), x), if_below(zero(), x, one, zero())};
  } else if constexpr (kActivation == Activation::gelu) {
    // The normal distribution's tail, by formula 26.2.17 of Abramowitz and Stegun: good to 7.5e-8.
    const V t = one / multiply_add(magnitude(x), splat(0.2316419), one);
    const V density = bounded_exp2(polynomial(x * x, std::log2(kNormalPeak), -std::numbers::log2e / 2));
    const V tail = density * t * polynomial(t, 0.319381530, -0.356563782, 1.781477937, -1.821255978, 1.330274429);
    const V below = if_below(x, zero(), tail, one - tail);
    return {x * below, multiply_add(x, density, below)};
  } else if constexpr (kActivation == Activation::gelu_tanh) {
    constexpr double kFactor = 2 * kGeluScale * kToSigmoid;
    const V square = x * x, s = falling_sigmoid(x * polynomial(square, kFactor, kFactor * kGeluCubic)), y = x * s;
    return {y, multiply_add(y * (one - s), polynomial(square, 2 * kGeluScale, 6 * kGeluScale * kGeluCubic), s)};
  } else if constexpr (kActivation == Activation::silu) {
    const V s = falling_sigmoid(x * splat(kToSigmoid)), y = x * s;
    return {y, multiply_add(y, one - s, s)};
  } else {
    // Near 0, 2 sigmoid(2x) - 1 would cancel.
    const V near = x * polynomial(x * x, 1, -1.0 / 3, 2.0 / 15, -17.0 / 315, 62.0 / 2835);
    const V t = if_below(magnitude(x), splat(0.3), near, polynomial(falling_sigmoid(x * splat(2 * kToSigmoid)), -1, 2));
    return {t, one - t * t};
  }
}

struct Block {
  const float* data;
  int64_t stride, rows, columns;
};

template <Activation kActivation, typename Element, typename Slope>
HWY_NOINLINE void activate_block(const Block x, Element* y, Slope* slope, int64_t stride) {
  const int64_t whole = x.columns / (kBundled * kLanes) * (kBundled * kLanes);
  for (int64_t i = 0; i < x.rows; ++i) {
    const float* from = x.data + i * x.stride;
    for (int64_t j = 0; j < whole; j += kBundled * kLanes) {
      const WithSlope<Bundle> result = activated<kActivation>(load_bundle(from + j));
      store_bundle(y + i * stride + j, result.value);
      if (slope) store_bundle(slope + i * stride + j, result.slope);
    }
    for (int64_t j = whole; j < x.columns; j += kLanes) {
      const Part part{std::min(kLanes, x.columns - j)};
      const WithSlope<Vec> result = activated<kActivation>(load(from + j, part));
      store(y + i * stride + j, result.value, part);
      if (slope) store(slope + i * stride + j, result.slope, part);
    }
  }
}

// `slope` may be null.
template <typename Element, typename Slope>
void activate_block(Activation activation, const Block& x, Element* y, Slope* slope, int64_t stride) {
  switch (activation) {
    case Activation::none: return activate_block<Activation::none>(x, y, slope, stride);
    case Activation::relu: return activate_block<Activation::relu>(x, y, slope, stride);
    case Activation::gelu: return activate_block<Activation::gelu>(x, y, slope, stride);
    case Activation::gelu_tanh: return activate_block<Activation::gelu_tanh>(x, y, slope, stride);
    case Activation::silu: return activate_block<Activation::silu>(x, y, slope, stride);
    case Activation::tanh: return activate_block<Activation::tanh>(x, y, slope, stride);
  }
}

// Into y and its slope, if it has one, from (row, column) on.
inline void activate_block(Activation activation, const Block& x, const Matrix& y, const Matrix& slope, int64_t row,
                           int64_t column) {
  const auto into = [&]<typename Element, typename Slope>(Element*, Slope*) {
    activate_block(activation, x, row_of<Element>(y, row) + column,
                   slope ? row_of<Slope>(slope, row) + column : nullptr, y.row_stride);
  };
  constexpr float* kWide = nullptr;
  constexpr Half* kNarrow = nullptr;
  !y.is_f32() ? into(kNarrow, kNarrow) : slope.is_f32() ? into(kWide, kWide) : into(kWide, kNarrow);
}

}  // namespace heed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
