// One row times a packed matrix, as in generation. This waits for memory, which delivers more when it is read in
// several places at once. It gives the bits that a tile would.
#if defined(HEED_KERNELS_STREAMS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef HEED_KERNELS_STREAMS_INL_H
#undef HEED_KERNELS_STREAMS_INL_H
#else
#define HEED_KERNELS_STREAMS_INL_H
#endif

#include <heed/autograd/kernels/cpu/functions-inl.h>
#include <heed/autograd/kernels/cpu/rounding-inl.h>

#include <vector>

HWY_BEFORE_NAMESPACE();
namespace heed::kernels::HWY_NAMESPACE {

constexpr int64_t kStreams = 8 / kTileVectors;

inline int64_t panels_of_a_stream(int64_t columns) { return divide_up(columns, kStreams * kPanelWidth); }

inline bool suits_streams(const Product& product) {
  return product.packed_b && product.c.rows == 1 && product.a.column_stride == 1 && !product.a_sums &&
         !product.low_rank;
}

// Adds the row's products with the panels `first`, `first + apart` and so on to `totals`. Past B's last panel, it reads
// the first again.
template <typename Arithmetic>
HWY_NOINLINE void multiply_streams(float* totals, const Left& a, const PackedMatrix& b, int64_t first, int64_t apart) {
  constexpr Precision kPrecision = Arithmetic::kPrecision;
  constexpr int64_t kAhead = 128;  // in words
  const auto for_sums = [](const auto& body) HEED_INLINE_LAMBDA {
#pragma GCC unroll 8
    for (int64_t i = 0; i < kStreams * kTileVectors; ++i) body(i, i / kTileVectors, i % kTileVectors * kLanes);
  };
  for (int64_t row = 0; row < b.depth; row += kBlockDepth) {
    const Left block = a.from_block(row / kBlockDepth);
    const float* panels[kStreams];
    for (int64_t s = 0; s < kStreams; ++s) {
      const int64_t column = (first + s * apart) * kPanelWidth;
      panels[s] = b.header(row, column < b.columns ? column : first * kPanelWidth);
    }
    Vec sums[kStreams * kTileVectors];
    for_sums([&](int64_t i, int64_t s, int64_t j)
                 HEED_INLINE_LAMBDA { sums[i] = first_sum<kPrecision>(panels[s] + j); });
    for (int64_t k = 0, words = words_in(std::min(kBlockDepth, b.depth - row), kPrecision); k < words; ++k) {
      const Vec word = hn::Set(kFloats, block.data[k]);
      for_sums([&](int64_t i, int64_t s, int64_t j) HEED_INLINE_LAMBDA {
        const float* from = panels[s] + (header_words(kPrecision) + k) * kPanelWidth + j;
        if (j % kLine == 0) hwy::Prefetch(from + kAhead * kTileVectors / 2);
        sums[i] = Arithmetic::multiply_add(word, load(from), sums[i]);
      });
    }
    for_sums([&](int64_t i, int64_t s, int64_t j) HEED_INLINE_LAMBDA {
      float* total = totals + (first + s * apart) * kPanelWidth + j;
      store(total, add_block(as_integers(sums[i]), block.scales[0], load(panels[s] + j), load(total)));
    });
  }
}

// Each token reads the same matrices in the same order. So the one that followed `b` last time is likely to come next.
inline void expect_what_follows(const PackedMatrix& b) {
  constexpr size_t kPlaces = 2039;  // a prime
  thread_local std::vector<PackedMatrix> followers(kPlaces);
  thread_local size_t last = 0;
  followers[last] = b;
  last = reinterpret_cast<uintptr_t>(b.data) % kPlaces;
  const PackedMatrix& next = followers[last];
  expect_reading(next.data, panels_of_a_stream(next.columns) * next.stride * sizeof(float), kStreams);
}

inline void multiply_by_streams(const Product& product, Extension extension) {
  const Matrix& c = product.c;
  const int64_t apart = panels_of_a_stream(c.columns), size = apart * kStreams * kPanelWidth;
  float* totals = scratch(size + rounded_rows_size(1, product.a.columns, product.precision));
  const Left a = round_rows(totals + size, product.a, product.precision);
  const float* addend = product.accumulate ? c.f32() : product.bias.f32();
  const int64_t grain = divide_up(4 * kGrain, kStreams * kPanelWidth * product.a.columns);
  expect_what_follows(product.packed_b);
  parallel_ranges(apart, grain, [&](int64_t begin, int64_t end) {
    for (int64_t j = begin * kPanelWidth; j < size; j += apart * kPanelWidth) {
      std::fill_n(totals + j, (end - begin) * kPanelWidth, 0.0F);
      if (addend && j < c.columns)
        copy_floats(totals + j, addend + j, std::min((end - begin) * kPanelWidth, c.columns - j));
    }
    with_integers(product.precision, extension, [&]<typename Arithmetic>(Arithmetic) {
      for (int64_t first = begin; first < end; ++first)
        multiply_streams<Arithmetic>(totals, a, product.packed_b, first, apart);
    });
  });
  activate_block(product.activation, {totals, size, 1, c.columns}, c, product.slope, 0, 0);
}

}  // namespace heed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
