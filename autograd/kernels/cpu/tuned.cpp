// Highway compiles this file, with the -inl.h files that it includes, once for each instruction set. The guards of
// those files are its idiom for "once for each".
#include <heed/autograd/kernels/cpu/extensions.h>
#include <heed/autograd/kernels/cpu/tuned.h>

#ifndef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS \
  (~(HWY_AVX3 | HWY_AVX2 | HWY_SSE4 | (HWY_ARCH_ARM_A64 ? HWY_NEON : 0) | HWY_EMU128 | HWY_SCALAR))
#endif
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "heed/autograd/kernels/cpu/tuned.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#if HWY_TARGET != HWY_EMU128 && HWY_TARGET != HWY_SCALAR  // without vectors, the reference kernels serve

#include <heed/autograd/kernels/cpu/attention-inl.h>
#include <heed/autograd/kernels/cpu/attention_backward-inl.h>
#include <heed/autograd/kernels/cpu/matmul-inl.h>
#include <heed/autograd/kernels/cpu/rows-inl.h>

HWY_BEFORE_NAMESPACE();
namespace heed::kernels::HWY_NAMESPACE {

namespace tuned = HWY_NAMESPACE;

// f32 is tuned, and bf16 where a model keeps it. Other dtypes, and the rarest cases, are left to the reference.
class Tuned final : public RowKernels {
 public:
  Tuned(std::string_view name, Extension extension) : name_(name), extension_(extension) {}

  std::string_view name() const override { return name_; }
  bool has_native_bf16() const override { return tuned::has_native_bf16(); }
  int64_t panel_width() const override { return kPanelWidth; }

  Precision fastest_precision() const override {
#if HWY_TARGET == HWY_NEON
    return Precision::f32;  // it multiplies as many floats as 16-bit integers at a time
#else
    // AMD multiplies bf16 as fast as i16, with less to round and to read. Intel's vectors do it at the rate of f32.
    return extension_ == Extension::amx || (has_native_bf16() && __builtin_cpu_is("amd")) ? Precision::bf16
                                                                                          : Precision::i16;
#endif
  }

  void reduce(Reduction reduction, Pointer y, Pointer x, const Extents& extents) const override {
    const bool is_tuned = reduction == Reduction::sum && x.dtype == DType::f32 && extents.inner > 0;
    is_tuned ? sum_over_axis(y.as<float>(), x.as<float>(), extents) : Kernels::reduce(reduction, y, x, extents);
  }
  double sum_of_squares(Pointer x, int64_t size) const override {
    return x.dtype == DType::f32 ? tuned::sum_of_squares(x.as<float>(), size) : Kernels::sum_of_squares(x, size);
  }
  void matmul(const Product& product) const override {
    const bool is_empty = product.c.rows == 0 || product.c.columns == 0 || product.a.columns == 0;
    const bool is_foreign = product.packed_b && product.packed_b.width != kPanelWidth;
    all_f32_or_bf16(product.c) && !is_empty && !is_foreign ? tuned::matmul(product, extension_)
                                                           : Kernels::matmul(product);
  }
  void pack(const PackedMatrix& packed, const Matrix& b) const override {
    const bool is_tuned = b.is_f32() && b.rows > 0 && (packed.precision == Precision::i16 || b.row_stride == 1);
    is_tuned ? tuned::pack(packed, b) : Kernels::pack(packed, b);
  }
  void unpack(const Matrix& y, const PackedMatrix& b, std::span<const int32_t> ids) const override {
    for_rows(y, [&](int64_t i) { Kernels::unpack(y.take_rows(i, 1), b, ids.subspan(i, 1)); });
  }

  void attention(const Attention& attention) const override {
    if (all_bf16(attention.query)) return tuned::attention<Half>(attention);
    all_f32(attention.query) ? tuned::attention<float>(attention) : Kernels::attention(attention);
  }
  void attention_backward(const Attention& attention, const AttentionGradients& gradients) const override {
    if (all_bf16(attention.query)) return tuned::attention_backward<Half>(attention, gradients);
    all_f32(attention.query) ? tuned::attention_backward<float>(attention, gradients)
                             : Kernels::attention_backward(attention, gradients);
  }

 private:
  std::string_view name_;
  Extension extension_;
};

const Kernels* make_kernels(std::string_view name, Extension extension) { return new Tuned(name, extension); }

}  // namespace heed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

#if HWY_ONCE

std::vector<const heed::kernels::Kernels*> heed::kernels::tuned_kernels() {
  std::vector<const Kernels*> sets;
  [[maybe_unused]] const int64_t supported = HWY_ARCH_ARM_A64 ? 0 : hwy::SupportedTargets();
#if HWY_TARGETS & HWY_AVX3
  if ((supported & HWY_AVX3) && has_avx512_vnni() && may_use_amx())
    sets.push_back(N_AVX3::make_kernels("amx", Extension::amx));
  if (supported & HWY_AVX3)
    sets.push_back(N_AVX3::make_kernels("avx512", has_avx512_vnni() ? Extension::dots : Extension::none));
#endif
#if HWY_TARGETS & HWY_AVX2
  if ((supported & HWY_AVX2) && has_avx_vnni()) sets.push_back(N_AVX2::make_kernels("avx-vnni", Extension::dots));
  if (supported & HWY_AVX2) sets.push_back(N_AVX2::make_kernels("avx2", Extension::none));
#endif
#if HWY_TARGETS & HWY_SSE4
  if (supported & HWY_SSE4) sets.push_back(N_SSE4::make_kernels("sse4", Extension::none));
#endif
#if HWY_TARGETS & HWY_NEON
  // Highway also asks for the AES instructions, which no kernel uses and a Raspberry Pi 4 lacks.
  if (has_neon_dots()) sets.push_back(N_NEON::make_kernels("neon-dot", Extension::dots));
  sets.push_back(N_NEON::make_kernels("neon", Extension::none));
#endif
  return sets;
}

#endif
