// One pass of a matrix product: a block of B is packed, and stays in a core's L2 cache while strips of A go through L1.
#if defined(HEED_KERNELS_PASS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef HEED_KERNELS_PASS_INL_H
#undef HEED_KERNELS_PASS_INL_H
#else
#define HEED_KERNELS_PASS_INL_H
#endif

#include <heed/autograd/kernels/cpu/functions-inl.h>
#include <heed/autograd/kernels/cpu/packing-inl.h>

HWY_BEFORE_NAMESPACE();
namespace heed::kernels::HWY_NAMESPACE {

constexpr int64_t kRowsPackedAtOnce = 2 * kLine;

inline bool packs_a(const Product& product) { return product.a.column_stride != 1 || product.a_sums; }

// It covers `depth` from `first` on. `next_b` is what this thread is likely to pack next.
class Pass {
 public:
  Pass(const Product& product, int64_t first, int64_t depth, const Matrix& next_b)
      : product_(product),
        a_(product.a.take_columns(first, depth)),
        words_(words_in(depth, product.bf16)),
        is_first_(first == 0),
        is_last_(first + depth == product.a.columns),
        next_b_(next_b) {
    const int64_t b_size = panels_size(words_, product.c.columns);
    float* memory = scratch(b_size + word_rows_size(kRowsPackedAtOnce, words_));
    b_ = pack_panels(memory, product.b.take_rows(first, depth), product.bf16);
    spare_ = memory + b_size;
    // Fetched earlier, it would be evicted again.
    const int64_t per_strip = divide_up(product.c.columns, kPanelWidth) * divide_up(words_, Lookahead::kWordsBetween);
    fetch_b_from_ = a_.rows - (divide_up(next_b_.fetches(), per_strip) + 1) * kTileRows;
  }

  void run(int64_t first_row, int64_t count) {
    const bool packs = packs_a(product_);
    const int64_t most = packs ? kRowsPackedAtOnce : kTileRows, end = std::min(first_row + count, a_.rows);
    for (int64_t row = first_row; row < end; row += most) {
      const int64_t rows = std::min(most, end - row), next = row + rows;
      upcoming_.a = Lookahead(a_.take_rows(next, std::min(most, a_.rows - next)));
      if (next > fetch_b_from_) upcoming_.b = next_b_, fetch_b_from_ = INT64_MAX;
      packs ? run_packed(row, rows) : run_strip(word_rows(spare_, a_.take_rows(row, rows), product_.bf16), row, rows);
    }
  }

 private:
  // Read in place, each step along the depth would fetch a cache line to use a third of it, and most of those lines
  // would fall into the same few sets.
  void run_packed(int64_t first, int64_t count) {
    const Panels groups = pack_panels(spare_, a_.take_rows(first, count).transposed(), product_.bf16, kLine);
    for (int64_t group = 0; group < count; group += kLine) {
      const Left a{groups.data + group / kLine * groups.stride, 1, kLine};
      const int64_t size = std::min(kLine, count - group);
      if (product_.a_sums) sum_rows(a.data, product_.a_sums.f32() + first + group, size);
      for (int64_t i = 0, rows = 0; i < size; i += rows) {
        rows = strip_rows(size - i);
        run_strip(a.from_row(i), first + group + i, rows);
      }
    }
  }

  void sum_rows(const float* group, float* sums, int64_t size) const {
    for_vectors(size, [&](int64_t i, auto lanes) {
      Vec even = is_first_ ? zero() : load(sums + i, lanes), odd = zero();
      if (product_.bf16) {
        for (int64_t k = 0; k < words_; ++k) {
          const Vec pair = load(group + k * kLine + i);
          even = even + first_of_pair(pair), odd = odd + second_of_pair(pair);
        }
      } else {
        for (int64_t k = 0; k < words_; ++k) even = even + load(group + k * kLine + i), std::swap(even, odd);
      }
      store(sums + i, even + odd, lanes);
    });
  }

  void run_strip(Left a, int64_t row, int64_t rows) {
    const Matrix &c = product_.c, &slope = product_.slope;
    const bool activates = is_last_ && product_.activation != Activation::none;
    constexpr int64_t kSpan = 4 * kLine;  // columns that are fetched, multiplied and activated together
    HWY_ALIGN float tile[kTileRows * kSpan];
    Strip strip{a, b_, {}, rows, 0, words_, product_.bf16, {}, nullptr, &upcoming_};
    for (int64_t j = 0; j < c.columns; j += kSpan) {
      strip.b = b_.from_column(j);
      strip.columns = std::min(kSpan, c.columns - j);
      prefetch_rows(c, row, rows, j, strip.columns);
      if (activates && slope) prefetch_rows(slope, row, rows, j, strip.columns);

      const Rows place{c.is_f32() ? c.f32(row) + j : nullptr, c.row_stride};
      strip.addend = !is_first_ || product_.accumulate ? place
                     : product_.bias                   ? Rows{product_.bias.f32() + j, 0}
                                                       : Rows{};
      strip.c = activates ? Rows{tile, kSpan} : place;
      strip.narrow_c = activates || c.is_f32() ? nullptr : row_of<Half>(c, row) + j;
      multiply(strip);
      if (activates) activate_block(product_.activation, {tile, kSpan, rows, strip.columns}, c, slope, row, j);
    }
  }

  Product product_;
  Matrix a_;
  int64_t words_;
  bool is_first_, is_last_;
  Lookahead next_b_;
  Panels b_;
  float* spare_;
  int64_t fetch_b_from_;
  Upcoming upcoming_;
};

}  // namespace heed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
