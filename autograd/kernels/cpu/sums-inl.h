// Sums. Each is cut into pieces by its size alone, and the pieces are added in order.
#if defined(HEED_KERNELS_SUMS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef HEED_KERNELS_SUMS_INL_H
#undef HEED_KERNELS_SUMS_INL_H
#else
#define HEED_KERNELS_SUMS_INL_H
#endif

#include <heed/autograd/kernels/cpu/vectors-inl.h>

#include <memory>
#include <vector>

HWY_BEFORE_NAMESPACE();
namespace heed::kernels::HWY_NAMESPACE {

template <typename Piece>
double sum_of_pieces(int64_t size, int64_t grain, const Piece& piece) {
  std::vector<double> parts(divide_up(size, grain));
  parallel_ranges(size, grain, [&](int64_t begin, int64_t end) { parts[begin / grain] = piece(begin, end); });
  double sum = 0;
  for (const double part : parts) sum += part;
  return sum;
}

// Sums rows into `width` totals: add_rows(totals, begin, end) adds its rows to totals that start at zero.
template <typename AddRows>
void sum_of_rows(float* totals, int64_t rows, int64_t width, const AddRows& add_rows) {
  constexpr int64_t kMostPieces = 32, kFewestRows = 16;
  const int64_t grain = std::max({divide_up(rows, kMostPieces), rows_per_task(width) * 2, kFewestRows});
  const int64_t pieces = divide_up(rows, grain), stride = round_up(width, kLine);
  const std::unique_ptr<std::byte, decltype(&release)> memory(allocate(pieces * stride * sizeof(float)), release);
  auto* parts = reinterpret_cast<float*>(memory.get());
  parallel_ranges(rows, grain, [&](int64_t begin, int64_t end) {
    float* part = parts + begin / grain * stride;
    std::fill_n(part, width, 0.0F);
    add_rows(part, begin, end);
  });
  std::fill_n(totals, width, 0.0F);
  for (int64_t piece = 0; piece < pieces; ++piece) add_row(totals, parts + piece * stride, width);
}

inline void add_rows(float* totals, const float* x, int64_t rows, int64_t width) {
  int64_t i = 0;
  for (; i + 4 <= rows; i += 4, x += 4 * width) {
    for_vectors(width, [&](int64_t j, auto lanes) {
      const Vec four = (load(x + j, lanes) + load(x + width + j, lanes)) +
                       (load(x + 2 * width + j, lanes) + load(x + 3 * width + j, lanes));
      store(totals + j, load(totals + j, lanes) + four, lanes);
    });
  }
  for (; i < rows; ++i, x += width) add_row(totals, x, width);
}

inline float sum_of_row(const float* x, int64_t size) {
  return sum_vectors(size, [&](int64_t i, auto lanes) { return load(x + i, lanes); });
}

inline void sum_over_axis(float* y, const float* x, const Extents& extents) {
  const int64_t size = extents.reduced, inner = extents.inner;
  parallel_ranges(extents.outer, rows_per_task(size * inner), [&](int64_t first, int64_t last) {
    for (int64_t i = first; i < last; ++i) {
      const float* slab = x + i * size * inner;
      if (inner > 1) {
        sum_of_rows(y + i * inner, size, inner, [&](float* totals, int64_t begin, int64_t end) {
          add_rows(totals, slab + begin * inner, end - begin, inner);
        });
      } else if (size > kGrain) {
        y[i] = static_cast<float>(sum_of_pieces(
            size, kGrain, [&](int64_t begin, int64_t end) { return sum_of_row(slab + begin, end - begin); }));
      } else {
        y[i] = sum_of_row(slab, size);
      }
    }
  });
}

inline double sum_of_squares(const float* x, int64_t size) {
  constexpr int64_t kRun = 512;  // few enough to add up in f32 with no loss of digits
  return sum_of_pieces(size, kGrain, [&](int64_t begin, int64_t end) {
    double sum = 0;
    for (int64_t i = begin; i < end; i += kRun) sum += dot(x + i, x + i, std::min(kRun, end - i));
    return sum;
  });
}

}  // namespace heed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
