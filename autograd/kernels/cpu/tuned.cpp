// Highway compiles this file, with the -inl.h files that it includes, once for each instruction set. The guards of
// those files are its idiom for "once for each".
#include <heed/autograd/kernels/cpu/tuned.h>
#include <heed/autograd/kernels/reference/reference.h>

#ifndef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS (~(HWY_AVX3 | HWY_AVX2 | HWY_SSE4 | HWY_NEON | HWY_EMU128 | HWY_SCALAR))
#endif
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "heed/autograd/kernels/cpu/tuned.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#if HWY_TARGET != HWY_EMU128 && HWY_TARGET != HWY_SCALAR  // without vectors, the reference kernels serve

#include <heed/autograd/kernels/cpu/attention-inl.h>
#include <heed/autograd/kernels/cpu/attention_backward-inl.h>
#include <heed/autograd/kernels/cpu/elementwise-inl.h>
#include <heed/autograd/kernels/cpu/matmul-inl.h>
#include <heed/autograd/kernels/cpu/rows-inl.h>

HWY_BEFORE_NAMESPACE();
namespace heed::kernels::HWY_NAMESPACE {

namespace tuned = HWY_NAMESPACE;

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

// f32 is tuned, and bf16 where a model keeps it. Other dtypes, and the rarest cases, are left to the reference.
class Tuned final : public Reference {
 public:
  std::string_view name() const override {
    return HWY_TARGET == HWY_AVX3   ? "avx512"
           : HWY_TARGET == HWY_AVX2 ? "avx2"
           : HWY_TARGET == HWY_SSE4 ? "sse4"
                                    : "neon";
  }
  bool has_native_bf16() const override { return tuned::has_native_bf16(); }
  bool prefers_bf16() const override { return tuned::prefers_bf16(); }

  void copy(const View& y, const View& x) const override {
    const bool in_words = y.data.dtype == x.data.dtype && size_of(x.data.dtype) == 4;
    if (!(in_words ? tuned::copy(y, x) : all_f32_or_bf16(y, x) && copy_narrow(y, x))) Reference::copy(y, x);
  }
  void unary(Unary function, const View& y, const View& x) const override {
    if (!(all_f32(y, x) && tuned::unary(function, y, x))) Reference::unary(function, y, x);
  }
  void binary(Binary function, const View& y, const View& a, const View& b) const override {
    if (function == Binary::multiply && all_bf16(y, a, b) && multiply_narrow(y, a, b)) return;
    if (!(all_f32(a, b) && size_of(y.data.dtype) == 4 && tuned::binary(function, y, a, b)))
      Reference::binary(function, y, a, b);
  }
  void where(const View& y, const View& mask, const View& a, const View& b) const override {
    if (!(all_f32(y, a, b) && tuned::where(y, mask, a, b))) Reference::where(y, mask, a, b);
  }

  void reduce(Reduction reduction, Pointer y, Pointer x, const Extents& extents) const override {
    const bool is_tuned = reduction == Reduction::sum && x.dtype == DType::f32 && extents.inner > 0;
    is_tuned ? sum_over_axis(y.as<float>(), x.as<float>(), extents) : Reference::reduce(reduction, y, x, extents);
  }
  double sum_of_squares(Pointer x, int64_t size) const override {
    return x.dtype == DType::f32 ? tuned::sum_of_squares(x.as<float>(), size) : Reference::sum_of_squares(x, size);
  }
  void matmul(const Product& product) const override {
    const bool is_empty = product.c.rows == 0 || product.c.columns == 0 || product.a.columns == 0;
    all_f32_or_bf16(product.c) && !is_empty ? tuned::matmul(product) : Reference::matmul(product);
  }

  void gather_rows(const Matrix& y, const Matrix& table, std::span<const int32_t> ids) const override {
    tuned::gather_rows(y, table, ids);
  }
  void scatter_add_rows(const Matrix& table, const Matrix& x, std::span<const int32_t> ids) const override {
    all_f32(x) ? tuned::scatter_add_rows(table, x, ids) : Reference::scatter_add_rows(table, x, ids);
  }
  void dropout(const Matrix& y, const Matrix& x, std::span<const uint64_t> row_keys, double rate) const override {
    if (all_bf16(x)) return tuned::dropout<Half>(y, x, row_keys, rate);
    all_f32(x) ? tuned::dropout<float>(y, x, row_keys, rate) : Reference::dropout(y, x, row_keys, rate);
  }
  void rotary(const Matrix& y, const Matrix& x, const Rotation& rotation) const override {
    if (!all_f32(rotation.cosines) || !all_f32_or_bf16(x)) return Reference::rotary(y, x, rotation);
    all_f32(x) ? tuned::rotary<float>(y, x, rotation) : tuned::rotary<Half>(y, x, rotation);
  }
  void softmax(const Matrix& y, const Matrix& x) const override {
    all_f32(x) ? tuned::softmax(y, x) : Reference::softmax(y, x);
  }
  double cross_entropy(const Matrix& dlogits, const Matrix& logits, std::span<const int32_t> targets,
                       double gradient_scale) const override {
    return all_f32(logits) ? tuned::cross_entropy(dlogits, logits, targets, static_cast<float>(gradient_scale))
                           : Reference::cross_entropy(dlogits, logits, targets, gradient_scale);
  }

  void layer_norm(const Matrix& y, const Norm& norm, const Matrix& bias, double epsilon) const override {
    all_f32(y) ? tuned::layer_norm(y, norm, bias.f32(), static_cast<float>(epsilon))
               : Reference::layer_norm(y, norm, bias, epsilon);
  }
  void layer_norm_backward(const Norm& norm, const NormGradients& gradients) const override {
    all_f32(norm.x) ? tuned::layer_norm_backward(norm, gradients) : Reference::layer_norm_backward(norm, gradients);
  }

  void attention(const Attention& attention) const override {
    if (all_bf16(attention.query)) return tuned::attention<Half>(attention);
    all_f32(attention.query) ? tuned::attention<float>(attention) : Reference::attention(attention);
  }
  void attention_backward(const Attention& attention, const AttentionGradients& gradients) const override {
    if (all_bf16(attention.query)) return tuned::attention_backward<Half>(attention, gradients);
    all_f32(attention.query) ? tuned::attention_backward<float>(attention, gradients)
                             : Reference::attention_backward(attention, gradients);
  }

  void adam(const Adam& update) const override {
    update.weight.dtype == DType::f32 ? tuned::adam(update) : Reference::adam(update);
  }
};

const Kernels* instance() {
  static const Kernels* const kernels = new Tuned;
  return kernels;
}

}  // namespace heed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

#if HWY_ONCE

std::vector<const heed::kernels::Kernels*> heed::kernels::tuned_kernels() {
  std::vector<const Kernels*> sets;
  [[maybe_unused]] const int64_t supported = HWY_ARCH_ARM_A64 ? 0 : hwy::SupportedTargets();
#if HWY_TARGETS & HWY_AVX3
  if (supported & HWY_AVX3) sets.push_back(N_AVX3::instance());
#endif
#if HWY_TARGETS & HWY_AVX2
  if (supported & HWY_AVX2) sets.push_back(N_AVX2::instance());
#endif
#if HWY_TARGETS & HWY_SSE4
  if (supported & HWY_SSE4) sets.push_back(N_SSE4::instance());
#endif
#if HWY_TARGETS & HWY_NEON
  // Highway also asks for the AES instructions, which no kernel uses and a Raspberry Pi 4 lacks.
  if (HWY_ARCH_ARM_A64 || (supported & HWY_NEON)) sets.push_back(N_NEON::instance());
#endif
  return sets;
}

#endif
