// exp and the activations, on vectors. They are good to a few units in the last place, and a NaN stays one.
#if defined(HEED_KERNELS_FUNCTIONS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef HEED_KERNELS_FUNCTIONS_INL_H
#undef HEED_KERNELS_FUNCTIONS_INL_H
#else
#define HEED_KERNELS_FUNCTIONS_INL_H
#endif

#include <heed/autograd/kernels/activations.h>
#include <heed/autograd/kernels/cpu/bf16-inl.h>

HWY_BEFORE_NAMESPACE();
namespace heed::kernels::HWY_NAMESPACE {

constexpr float kLargestExponent = 87;  // e^87 and e^-87 are still normal f32 numbers

template <typename... Rest>
HWY_INLINE Vec polynomial(Vec x, double constant, Rest... rest) {
  if constexpr (sizeof...(rest) == 0) {
    return splat(constant);
  } else {
    return hn::MulAdd(polynomial(x, rest...), x, splat(constant));
  }
}

// e^x = 2^n e^r, where n = round(x / ln 2) and r is what remains. x must not exceed kLargestExponent.
HWY_INLINE Vec bounded_exp(Vec x) {
  const Vec shifter = splat(0x1.8p23 + 127);  // adding it rounds, and leaves n + 127 in the lowest bits
  const Vec shifted = hn::MulAdd(x, splat(std::numbers::log2e), shifter), n = shifted - shifter;
  constexpr double kLn2Upper = 0x1.63p-1;  // few bits, so that n times it is exact
  const Vec r = hn::NegMulAdd(n, splat(std::numbers::ln2 - kLn2Upper), hn::NegMulAdd(n, splat(kLn2Upper), x));
  const Vec power = hn::BitCast(kFloats, hn::ShiftLeft<23>(hn::BitCast(kWords, shifted)));
  const Vec series = polynomial(r, 1, 1, 1.0 / 2, 1.0 / 6, 1.0 / 24, 1.0 / 120, 1.0 / 720);
  return hn::IfThenZeroElse(x < splat(-kLargestExponent), series * power);
}

HWY_INLINE Vec capped_exp(Vec x) {
  return bounded_exp(hn::IfThenElse(x > splat(kLargestExponent), splat(kLargestExponent), x));
}

// Squaring overflows and underflows where e^x does.
HWY_INLINE Vec exp(Vec x) {
  const Vec root = capped_exp(x * splat(0.5));
  return root * root;
}

HWY_INLINE Vec sigmoid_of_negated(Vec x) { return splat(1) / (splat(1) + capped_exp(x)); }

struct ActivatedVec {
  Vec value, slope;
};

template <Activation kActivation>
HWY_INLINE ActivatedVec activated(Vec x) {
  const Vec one = splat(1);
  if constexpr (kActivation == Activation::none) {
    return {x, one};
  } else if constexpr (kActivation == Activation::relu) {
    return {hn::IfThenZeroElse(x < zero(), x), hn::IfThenElseZero(x > zero(), one)};
  } else if constexpr (kActivation == Activation::gelu) {
    // The normal distribution's tail, by formula 26.2.17 of Abramowitz and Stegun: good to 7.5e-8.
    const Vec density = splat(kNormalPeak) * bounded_exp(x * x * splat(-0.5));
    const Vec t = one / hn::MulAdd(hn::Abs(x), splat(0.2316419), one);
    const Vec tail = density * t * polynomial(t, 0.319381530, -0.356563782, 1.781477937, -1.821255978, 1.330274429);
    const Vec below = hn::IfThenElse(x < zero(), tail, one - tail);
    return {x * below, hn::MulAdd(x, density, below)};
  } else if constexpr (kActivation == Activation::gelu_tanh) {
    const Vec square = x * x;
    const Vec s = sigmoid_of_negated(x * polynomial(square, -2 * kGeluScale, -2 * kGeluScale * kGeluCubic)), y = x * s;
    return {y, hn::MulAdd(hn::NegMulAdd(y, s, y), polynomial(square, 2 * kGeluScale, 6 * kGeluScale * kGeluCubic), s)};
  } else if constexpr (kActivation == Activation::silu) {
    const Vec s = sigmoid_of_negated(hn::Neg(x)), y = x * s;
    return {y, hn::MulAdd(y, one - s, s)};
  } else {
    // Near 0, 2 sigmoid(2x) - 1 would cancel.
    const Vec near = x * polynomial(x * x, 1, -1.0 / 3, 2.0 / 15, -17.0 / 315, 62.0 / 2835);
    const Vec t =
        hn::IfThenElse(hn::Abs(x) < splat(0.3), near, hn::MulSub(splat(2), sigmoid_of_negated(x * splat(-2)), one));
    return {t, hn::NegMulAdd(t, t, one)};
  }
}

struct Block {
  const float* data;
  int64_t stride, rows, columns;
};

template <Activation kActivation, typename Element>
HWY_NOINLINE void activate_block(const Block x, Element* y, Element* slope, int64_t stride) {
  for (int64_t i = 0; i < x.rows; ++i) {
    for_vectors(x.columns, [&](int64_t j, auto lanes) HEED_INLINE_LAMBDA {
      const ActivatedVec result = activated<kActivation>(load(x.data + i * x.stride + j, lanes));
      store(y + i * stride + j, result.value, lanes);
      if (slope) store(slope + i * stride + j, result.slope, lanes);
    });
  }
}

// `slope` may be null.
template <typename Element>
void activate_block(Activation activation, const Block& x, Element* y, Element* slope, int64_t stride) {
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
  const auto into = [&]<typename Element>(Element* place) {
    activate_block(activation, x, place + column, slope ? row_of<Element>(slope, row) + column : nullptr, y.row_stride);
  };
  y.is_f32() ? into(y.f32(row)) : into(row_of<Half>(y, row));
}

}  // namespace heed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
