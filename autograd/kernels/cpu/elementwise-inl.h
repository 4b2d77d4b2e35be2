// The kernels that work element by element. A function that returns false leaves the work to the reference.
#if defined(HEED_KERNELS_ELEMENTWISE_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef HEED_KERNELS_ELEMENTWISE_INL_H
#undef HEED_KERNELS_ELEMENTWISE_INL_H
#else
#define HEED_KERNELS_ELEMENTWISE_INL_H
#endif

#include <heed/autograd/kernels/cpu/functions-inl.h>
#include <heed/autograd/kernels/cpu/packing-inl.h>

HWY_BEFORE_NAMESPACE();
namespace heed::kernels::HWY_NAMESPACE {

template <typename... Views>
bool all_f32(const Views&... views) {
  return ((views.data.dtype == DType::f32) && ...);
}

template <typename... Views>
bool all_bf16(const Views&... views) {
  return ((views.data.dtype == DType::bf16) && ...);
}

template <typename... Views>
bool all_f32_or_bf16(const Views&... views) {
  return ((all_f32(views) || all_bf16(views)) && ...);
}

// Runs body(y, {inputs}, size) on contiguous runs of 32-bit elements. An input that is strided or repeated is first
// copied into a run. The last view is the output.
template <size_t kInputs, typename Body>
bool for_runs(const std::array<View, kInputs + 1>& views, const Body& body) {
  constexpr int64_t kRun = 1024;
  const RowWalk<kInputs + 1> walk(views);
  const int64_t length = walk.length();
  if (length > 1 && walk.stride(kInputs) != 1) return false;
  const int64_t runs_per_row = divide_up(length, kRun);
  parallel_ranges(walk.rows() * runs_per_row, rows_per_task(std::min(length, kRun)), [&](int64_t begin, int64_t end) {
    float copies[kInputs][kRun];
    for (int64_t run = begin; run < end; ++run) {
      const int64_t row = run / runs_per_row, first = run % runs_per_row * kRun, size = std::min(kRun, length - first);
      std::array<const float*, kInputs> inputs;
      for (size_t v = 0; v < kInputs; ++v) {
        const int64_t stride = walk.stride(v);
        const float* from = walk.row(v, row).template as<float>() + first * stride;
        if (stride == 0) {
          for (int64_t i = 0; i < size; i += kLanes) store(copies[v] + i, hn::Set(kFloats, *from));
        } else if (stride != 1) {
          for (int64_t i = 0; i < size; ++i) copies[v][i] = from[i * stride];
        }
        inputs[v] = stride == 1 ? from : copies[v];
      }
      body(walk.row(kInputs, row).template as<float>() + first, inputs, size);
    }
  });
  return true;
}

// From columns to rows, in bands, so that all of a cache line is used once it is fetched.
inline void copy_transposing(const View& y, const View& x) {
  const Matrix from{x.data, x.shape[0], x.shape[1], 1, x.strides[1]};
  parallel_ranges(from.rows, 4 * kLine, [&](int64_t begin, int64_t end) {
    pack_panels(y.data.as<float>() + begin * y.strides[0], from.take_rows(begin, end - begin), Precision::f32,
                y.strides[0]);
  });
}

// Runs body(rows, size) on pieces of the views' rows, if those are contiguous in all of them.
template <size_t kCount, typename Body>
bool for_contiguous_runs(const std::array<View, kCount>& views, const Body& body) {
  const RowWalk<kCount> walk(views);
  for (size_t v = 0; v < kCount; ++v) {
    if (walk.stride(v) != 1) return false;
  }
  const int64_t length = walk.length(), runs_per_row = divide_up(length, kGrain);
  parallel_ranges(walk.rows() * runs_per_row, rows_per_task(length), [&](int64_t begin, int64_t end) {
    for (int64_t run = begin; run < end; ++run) {
      const int64_t first = run % runs_per_row * kGrain;
      std::array<Pointer, kCount> rows;
      for (size_t v = 0; v < kCount; ++v) rows[v] = walk.row(v, run / runs_per_row) + first;
      body(rows, std::min(kGrain, length - first));
    }
  });
  return true;
}

// Between f32 and bf16, or from bf16 to bf16.
inline bool copy_narrow(const View& y, const View& x) {
  return for_contiguous_runs<2>({y, x}, [](const std::array<Pointer, 2>& rows, int64_t size) {
    const auto [to, from] = rows;
    if (to.dtype == from.dtype) return void(std::memcpy(to.bytes, from.bytes, size * sizeof(Half)));
    to.dtype == DType::f32 ? convert_row(to.as<float>(), from.as<Half>(), size)
                           : convert_row(to.as<Half>(), from.as<float>(), size);
  });
}

// b is bf16.
template <typename Element>
bool multiply_narrow(const View& y, const View& a, const View& b) {
  return for_contiguous_runs<3>({y, a, b}, [](const std::array<Pointer, 3>& rows, int64_t size) {
    auto* to = rows[0].as<Element>();
    const auto* left = rows[1].as<Element>();
    const Half* right = rows[2].as<Half>();
    for_vectors(size,
                [&](int64_t i, auto lanes) { store(to + i, load(left + i, lanes) * load(right + i, lanes), lanes); });
  });
}

// Of 32-bit elements.
inline bool copy_words(const View& y, const View& x) {
  if (y.rank == 2 && y.strides[1] == 1 && x.strides[0] == 1 && y.shape[1] % kLanes == 0 && y.strides[0] >= y.shape[1] &&
      y.shape[1] > 0) {
    copy_transposing(y, x);
    return true;
  }
  return for_runs<1>({x, y}, [](float* to, const auto& from, int64_t size) { copy_floats(to, from[0], size); });
}

inline bool unary_floats(Unary function, const View& y, const View& x) {
  if (function == Unary::log || function == Unary::sin || function == Unary::cos || function == Unary::erf)
    return false;
  return for_runs<1>({x, y}, [function](float* to, const auto& from, int64_t size) {
    const auto map = [&](auto f) {
      for_vectors(size, [&](int64_t i, auto lanes) { store(to + i, f(load(from[0] + i, lanes)), lanes); });
    };
    const auto activate = [&](Activation activation) {
      activate_block<float, float>(activation, {from[0], 0, 1, size}, to, nullptr, 0);
    };
    switch (function) {
      case Unary::abs: return map([](Vec v) { return hn::Abs(v); });
      case Unary::exp: return map([](Vec v) { return exp(v); });
      case Unary::sqrt: return map([](Vec v) { return hn::Sqrt(v); });
      case Unary::sigmoid: return map([](Vec v) { return falling_sigmoid(v * splat(kToSigmoid)); });
      case Unary::tanh: return activate(Activation::tanh);
      case Unary::relu: return activate(Activation::relu);
      case Unary::gelu: return activate(Activation::gelu);
      case Unary::gelu_tanh: return activate(Activation::gelu_tanh);
      case Unary::silu: return activate(Activation::silu);
      default: return;
    }
  });
}

// The inputs are f32, and so is the output, except that a comparison gives i32.
inline bool binary_floats(Binary function, const View& y, const View& a, const View& b) {
  if (function == Binary::power) return false;
  return for_runs<2>({a, b, y}, [function](float* to, const auto& from, int64_t size) {
    const float *left = from[0], *right = from[1];
    const auto map = [&](auto f) {
      for_vectors(
          size, [&](int64_t i, auto lanes) { store(to + i, f(load(left + i, lanes), load(right + i, lanes)), lanes); });
    };
    const auto truth = [](Mask mask) { return hn::IfThenElseZero(mask, hn::BitCast(kFloats, hn::Set(kIntegers, 1))); };
    switch (function) {
      case Binary::add: return map([](Vec u, Vec v) { return u + v; });
      case Binary::subtract: return map([](Vec u, Vec v) { return u - v; });
      case Binary::multiply: return map([](Vec u, Vec v) { return u * v; });
      case Binary::divide: return map([](Vec u, Vec v) { return u / v; });
      case Binary::maximum: return map([](Vec u, Vec v) { return hn::IfThenElse(hn::Or(u > v, hn::IsNaN(u)), u, v); });
      case Binary::minimum: return map([](Vec u, Vec v) { return hn::IfThenElse(hn::Or(u < v, hn::IsNaN(u)), u, v); });
      case Binary::less: return map([&](Vec u, Vec v) { return truth(u < v); });
      case Binary::less_equal: return map([&](Vec u, Vec v) { return truth(u <= v); });
      case Binary::equal: return map([&](Vec u, Vec v) { return truth(u == v); });
      case Binary::not_equal: return map([&](Vec u, Vec v) { return truth(hn::Not(u == v)); });
      case Binary::power: return;
    }
  });
}

inline bool where_floats(const View& y, const View& mask, const View& a, const View& b) {
  return for_runs<3>({mask, a, b, y}, [](float* to, const auto& from, int64_t size) {
    for_vectors(size, [&](int64_t i, auto lanes) {
      const Mask is_false =
          hn::RebindMask(kFloats, hn::BitCast(kIntegers, load(from[0] + i, lanes)) == hn::Zero(kIntegers));
      store(to + i, hn::IfThenElse(is_false, load(from[2] + i, lanes), load(from[1] + i, lanes)), lanes);
    });
  });
}

struct ElementwiseKernels : Kernels {
  void copy(const View& y, const View& x) const override {
    const bool in_words = y.data.dtype == x.data.dtype && size_of(x.data.dtype) == 4;
    if (!(in_words ? copy_words(y, x) : all_f32_or_bf16(y, x) && copy_narrow(y, x))) Kernels::copy(y, x);
  }
  void unary(Unary function, const View& y, const View& x) const override {
    if (!(all_f32(y, x) && unary_floats(function, y, x))) Kernels::unary(function, y, x);
  }
  void binary(Binary function, const View& y, const View& a, const View& b) const override {
    if (function == Binary::multiply && all_bf16(b)) {
      if (all_bf16(y, a) ? multiply_narrow<Half>(y, a, b) : all_f32(y, a) && multiply_narrow<float>(y, a, b)) return;
    }
    if (!(all_f32(a, b) && size_of(y.data.dtype) == 4 && binary_floats(function, y, a, b)))
      Kernels::binary(function, y, a, b);
  }
  void where(const View& y, const View& mask, const View& a, const View& b) const override {
    if (!(all_f32(y, a, b) && where_floats(y, mask, a, b))) Kernels::where(y, mask, a, b);
  }

  void adam(const Adam& update) const override {
    if (update.weight.dtype != DType::f32) return Kernels::adam(update);
    parallel_ranges(update.size, kGrain, [&](int64_t begin, int64_t end) {
      float *weights = update.weight.as<float>() + begin, *ms = update.m.as<float>() + begin,
            *vs = update.v.as<float>() + begin;
      const float* gradients = update.gradient.as<float>() + begin;
      const Vec gradient_scale = splat(update.gradient_scale), penalty = splat(update.l2_penalty);
      const Vec rest1 = splat(1 - update.beta1), beta2 = splat(update.beta2), rest2 = splat(1 - update.beta2);
      const Vec shrink = splat(update.shrink), step_size = splat(update.step_size), v_scale = splat(update.v_scale),
                epsilon = splat(update.epsilon);
      for_vectors(end - begin, [&](int64_t i, auto lanes) {
        const Vec w = load(weights + i, lanes), old_m = load(ms + i, lanes);
        const Vec g = hn::MulAdd(load(gradients + i, lanes), gradient_scale, penalty * w);
        const Vec m = hn::MulAdd(g - old_m, rest1, old_m), v = hn::MulAdd(g * rest2, g, load(vs + i, lanes) * beta2);
        store(ms + i, m, lanes);
        store(vs + i, v, lanes);
        store(weights + i, hn::NegMulAdd(step_size, m / hn::MulAdd(hn::Sqrt(v), v_scale, epsilon), w * shrink), lanes);
      });
    });
  }
};

}  // namespace heed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
