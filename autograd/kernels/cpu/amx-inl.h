// The tile of Intel's AMX: 32 rows by 32 columns of C, in four of its eight matrix registers.
#if defined(HEED_KERNELS_AMX_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef HEED_KERNELS_AMX_INL_H
#undef HEED_KERNELS_AMX_INL_H
#else
#define HEED_KERNELS_AMX_INL_H
#endif

#include <heed/autograd/kernels/cpu/tile-inl.h>

HWY_BEFORE_NAMESPACE();
namespace heed::kernels::HWY_NAMESPACE {

constexpr int64_t kAmxRows = 2 * kLine;

#if HWY_TARGET == HWY_AVX3

template <int kRegister>
HWY_INLINE void load_tile(const float* from, int64_t stride) {
  asm volatile("tileloadd (%0,%1,4), %%tmm%c2" : : "r"(from), "r"(stride), "i"(kRegister) : "memory");
}

// It does not push A out of the L1 cache.
template <int kRegister>
HWY_INLINE void stream_tile(const float* from) {
  asm volatile("tileloaddt1 (%0,%1,4), %%tmm%c2" : : "r"(from), "r"(kPanelWidth), "i"(kRegister) : "memory");
}

template <int kRegister>
HWY_INLINE void store_tile(float* to) {  // NOLINT(readability-non-const-parameter)
  asm volatile("tilestored %%tmm%c2, (%0,%1,4)\n\ttilezero %%tmm%c2"
               :
               : "r"(to), "r"(kAmxRows), "i"(kRegister)
               : "memory");
}

template <Precision kPrecision, int kSums, int kA, int kB>
HWY_INLINE void multiply_registers() {
  if constexpr (kPrecision == Precision::bf16) {
    asm volatile("tdpbf16ps %%tmm%c2, %%tmm%c1, %%tmm%c0" : : "i"(kSums), "i"(kA), "i"(kB));
  } else {
    asm volatile("tdpbusd %%tmm%c2, %%tmm%c1, %%tmm%c0" : : "i"(kSums), "i"(kA), "i"(kB));
  }
}

// sums = a b, as [32][32]. It reads 32 rows and 32 columns, and whole lines of words, whatever the strip has.
template <Precision kPrecision>
HWY_INLINE void multiply_amx_words(float* sums, const Left& a, const float* b, int64_t words, Upcoming& upcoming) {
  for (int64_t k = 0; k < words; k += kLine, b += kLine * kPanelWidth) {
    load_tile<4>(a.data + k, a.row_stride);
    stream_tile<6>(b);
    multiply_registers<kPrecision, 0, 4, 6>();
    stream_tile<7>(b + kLine);
    multiply_registers<kPrecision, 1, 4, 7>();
    load_tile<5>(a.data + kLine * a.row_stride + k, a.row_stride);
    multiply_registers<kPrecision, 2, 5, 6>();
    multiply_registers<kPrecision, 3, 5, 7>();
    upcoming.a.fetch(), upcoming.a.fetch(), upcoming.b.fetch();
  }
  store_tile<0>(sums), store_tile<1>(sums + kLine);
  store_tile<2>(sums + kLine * kAmxRows), store_tile<3>(sums + kLine * kAmxRows + kLine);
}

// Writes as much of the tile as the strip has. value(column) gives the function of (sum, row, addend) to write.
template <typename Element, typename Value>
HWY_INLINE void write_amx_tile(const Strip& strip, int64_t column, const float* sums, Rows addend, Element* c,
                               const Value& value) {
  const int64_t rows = strip.rows, stride = strip.c.stride;
  for_vectors(std::min(kAmxRows, strip.columns - column), [&](int64_t j, auto lanes) HEED_INLINE_LAMBDA {
    const auto finish = value(j);
    for (int64_t i = 0; i < rows; ++i) {
      const Vec before = addend.data ? load(addend.data + i * addend.stride + column + j, lanes) : zero();
      store(c + i * stride + column + j, finish(load(sums + i * kAmxRows + j), i, before), lanes);
    }
  });
}

HWY_NOINLINE inline void multiply_amx(const Strip& strip) {
  HWY_ALIGN float sums[kAmxRows * kAmxRows];
  for (int64_t column = 0; column < strip.columns; column += kAmxRows) {
    const float* b = strip.b.from_column(column).data;
    if (strip.precision == Precision::bf16) {
      multiply_amx_words<Precision::bf16>(sums, strip.a, b, strip.words, *strip.upcoming);
      const auto add = [](int64_t) HEED_INLINE_LAMBDA {
        return [](Vec sum, int64_t, Vec before) HEED_INLINE_LAMBDA { return sum + before; };
      };
      strip.narrow_c ? write_amx_tile(strip, column, sums, strip.addend, strip.narrow_c, add)
                     : write_amx_tile(strip, column, sums, strip.addend, strip.c.data, add);
      continue;
    }
    constexpr int64_t kBlockWords = words_in(kBlockDepth, Precision::int8),
                      kHeader = header_words(Precision::int8) * kPanelWidth;
    for (int64_t block = 0; block * kBlockWords < strip.words; ++block, b += kHeader + kBlockWords * kPanelWidth) {
      const Left a = strip.a.from_block(block);
      multiply_amx_words<Precision::int8>(sums, a, b + kHeader,
                                          std::min(kBlockWords, strip.words - block * kBlockWords), *strip.upcoming);
      write_amx_tile(strip, column, sums, block == 0 ? strip.addend : strip.c, strip.c.data,
                     [&](int64_t j) HEED_INLINE_LAMBDA {
                       return [&a, scales = load(b + j), offsets = as_integers(load(b + kPanelWidth + j))](
                                  Vec sum, int64_t i, Vec before) HEED_INLINE_LAMBDA {
                         return add_block(as_integers(sum) + offsets, a.scales[i], scales, before);
                       };
                     });
    }
  }
}

#else

inline void multiply_amx(const Strip& /*strip*/) {}  // only the AVX-512 kernels have the extension

#endif

}  // namespace heed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
