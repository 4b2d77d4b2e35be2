// One pass of a matrix product: a block of B is packed, and stays in a core's L2 cache while strips of A go through L1.
#if defined(HEED_KERNELS_PASS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef HEED_KERNELS_PASS_INL_H
#undef HEED_KERNELS_PASS_INL_H
#else
#define HEED_KERNELS_PASS_INL_H
#endif

#include <heed/autograd/kernels/cpu/amx-inl.h>
#include <heed/autograd/kernels/cpu/functions-inl.h>
#include <heed/autograd/kernels/cpu/rounding-inl.h>

HWY_BEFORE_NAMESPACE();
namespace heed::kernels::HWY_NAMESPACE {

constexpr int64_t kRowsPackedAtOnce = 2 * kLine;

inline bool packs_a(const Product& product) { return product.a.column_stride != 1 || product.a_sums; }

// How a product runs on this processor. It follows from the whole product, so all threads' parts run alike.
struct Method {
  Method(const Product& product, Extension available)
      : extension(available),
        on_amx(available == Extension::amx && (product.precision == Precision::bf16 ||
                                               (product.precision == Precision::int8 && product.c.rows > kTileRows))),
        rows_at_once(on_amx || packs_a(product) ? kRowsPackedAtOnce : kTileRows) {}

  Extension extension;
  bool on_amx;
  int64_t rows_at_once;  // of A
};

// Where these rows of B lie.
inline Matrix memory_of_b(const Product& product, int64_t first, int64_t depth) {
  const PackedMatrix& b = product.packed_b;
  if (!b) return product.b.take_rows(first, depth);
  return matrix_of(b.header(first, 0), divide_up(b.columns, b.width), packed_words(depth, b.precision) * b.width,
                   b.stride);
}

// It covers `depth` from `first` on. `next_b` is what this thread is likely to read next.
class Pass {
 public:
  Pass(const Product& product, const Method& method, int64_t first, int64_t depth, const Matrix& next_b)
      : product_(product),
        method_(method),
        a_(product.a.take_columns(first, depth)),
        words_(words_in(depth, product.precision)),
        is_first_(first == 0),
        is_last_(first + depth == product.a.columns),
        next_b_(next_b) {
    const Precision precision = product.precision;
    const int64_t columns = product.c.columns, b_words = method.on_amx ? round_up(words_, kLine) : words_;
    const int64_t stride = (is_integer(precision) ? packed_words(depth, precision) : b_words) * kPanelWidth;
    const int64_t b_size = product.packed_b ? 0 : divide_up(columns, kPanelWidth) * stride;
    const int64_t a_size = is_integer(precision) ? rounded_rows_size(kRowsPackedAtOnce, depth, precision)
                                                 : 2 * word_rows_size(kRowsPackedAtOnce, words_);
    const int64_t rank = is_first_ ? product.low_rank.left.columns : 0, low_size = panels_size(rank, columns);
    float* memory = scratch(b_size + low_size + a_size);
    b_ = {memory, stride}, spare_ = memory + b_size + low_size;
    if (rank > 0) low_right_ = pack_panels(memory + b_size, product.low_rank.right, product.low_rank.precision());
    if (product.packed_b) {
      b_ = {product.packed_b.header(first, 0), product.packed_b.stride};
    } else if (is_integer(precision)) {
      round_panels({memory, precision, depth, columns, kPanelWidth}, product.b.take_rows(first, depth));
    } else {
      pack_into({memory, kPanelWidth, stride}, product.b.take_rows(first, depth), precision);
      for (int64_t end = stride; b_words > words_ && end <= b_size; end += stride)
        std::fill(memory + end - (b_words - words_) * kPanelWidth, memory + end, 0.0F);
    }
    // Fetched earlier, it would be evicted again.
    const int64_t per_strip = divide_up(columns, kPanelWidth) * divide_up(words_, Lookahead::kWordsBetween);
    fetch_b_from_ = a_.rows - (divide_up(next_b_.fetches(), per_strip) + 1) * (method.on_amx ? kAmxRows : kTileRows);
  }

  void run(int64_t first_row, int64_t count) {
    const UseAmx amx(method_.on_amx);
    const int64_t most = method_.rows_at_once, end = std::min(first_row + count, a_.rows);
    for (int64_t row = first_row; row < end; row += most) {
      const int64_t rows = std::min(most, end - row), next = row + rows;
      upcoming_.a = Lookahead(a_.take_rows(next, std::min(most, a_.rows - next)));
      if (next > fetch_b_from_) upcoming_.b = next_b_, fetch_b_from_ = INT64_MAX;
      packs_a(product_) ? run_packed(row, rows) : run_strip(rows_of_a(row, rows), row, rows);
    }
  }

 private:
  Left rows_of_a(int64_t first, int64_t count) const {
    const Matrix rows = a_.take_rows(first, count);
    if (is_integer(product_.precision)) return round_rows(spare_, rows, product_.precision);
    return method_.on_amx ? copied_pairs(spare_, rows) : word_rows(spare_, rows, product_.precision);
  }

  // Read in place, each step along the depth would fetch a cache line to use a third of it, and most of those lines
  // would fall into the same few sets.
  void run_packed(int64_t first, int64_t count) {
    const Precision precision = product_.precision;
    const Matrix columns = a_.take_rows(first, count).transposed();
    float* sums = product_.a_sums ? product_.a_sums.f32() + first : nullptr;
    if (sums && is_first_) std::fill_n(sums, count, 0.0F);
    const PackedMatrix groups{spare_, precision, columns.rows, count, kLine};
    is_integer(precision) ? round_panels(groups, columns, sums)
                          : pack_into({spare_, kLine, groups.stride}, columns, precision);

    const int64_t amx_stride = round_up(words_, kLine);
    float* const amx_rows = spare_ + word_rows_size(kRowsPackedAtOnce, words_);
    for (int64_t group = 0; group < count; group += kLine) {
      const float* header = groups.header(0, group);
      const Left a{header + header_words(precision) * kLine, 1, kLine, header,
                   packed_words(kBlockDepth, precision) * kLine};
      const int64_t size = std::min(kLine, count - group);
      if (sums && !is_integer(precision)) add_sums(a.data, sums + group, size);
      if (method_.on_amx) {
        pack_panels(amx_rows + group * amx_stride, matrix_of(a.data, words_, kLine, kLine).transposed(), Precision::f32,
                    amx_stride);
        continue;
      }
      for (int64_t i = 0, rows = 0; i < size; i += rows) {
        rows = strip_rows(size - i);
        run_strip(a.from_row(i), first + group + i, rows);
      }
    }
    if (method_.on_amx) run_strip({amx_rows, amx_stride, 1}, first, count);
  }

  void add_sums(const float* group, float* sums, int64_t size) const {
    for_vectors(size, [&](int64_t i, auto lanes) {
      Vec even = load(sums + i, lanes), odd = zero();
      if (product_.precision == Precision::bf16) {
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

  // Writes the strip's addend plus its part of the low-rank product to `sums`.
  Rows add_low_rank(const Strip& strip, int64_t row, int64_t column, Rows sums) const {
    const Matrix& left = product_.low_rank.left;
    const Precision precision = product_.low_rank.precision();
    const auto from_row = [](Rows rows, int64_t i) {
      return rows.data ? Rows{rows.data + i * rows.stride, rows.stride} : rows;
    };
    for (int64_t i = 0; i < strip.rows; i += kTileRows) {
      multiply({word_rows(nullptr, left.take_rows(row + i, 1), precision), low_right_.from_column(column),
                from_row(sums, i), std::min(kTileRows, strip.rows - i), strip.columns,
                words_in(left.columns, precision), precision, from_row(strip.addend, i)});
    }
    return sums;
  }

  void run_strip(Left a, int64_t row, int64_t rows) {
    const Matrix &c = product_.c, &slope = product_.slope;
    const bool activates = is_last_ && product_.activation != Activation::none;
    constexpr int64_t kSpan = 4 * kLine;  // columns that are fetched, multiplied and activated together
    HWY_ALIGN float tile[kAmxRows * kSpan];
    Strip strip{a, b_, {}, rows, 0, words_, product_.precision, {}, nullptr, &upcoming_};
    for (int64_t j = 0; j < c.columns; j += kSpan) {
      strip.b = b_.from_column(j);
      strip.columns = std::min(kSpan, c.columns - j);
      prefetch_rows(c, row, rows, j, strip.columns);
      if (activates && slope) prefetch_rows(slope, row, rows, j, strip.columns);

      const Rows place{c.is_f32() ? c.f32(row) + j : nullptr, c.row_stride};
      strip.addend = !is_first_ || product_.accumulate ? place
                     : product_.bias                   ? Rows{product_.bias.f32() + j, 0}
                                                       : Rows{};
      if (low_right_.data) strip.addend = add_low_rank(strip, row, j, {tile, kSpan});
      strip.c = activates ? Rows{tile, kSpan} : place;
      strip.narrow_c = activates || c.is_f32() ? nullptr : row_of<Half>(c, row) + j;
      method_.on_amx ? multiply_amx(strip) : multiply(strip, method_.extension);
      if (activates) activate_block(product_.activation, {tile, kSpan, rows, strip.columns}, c, slope, row, j);
    }
  }

  Product product_;
  Method method_;
  Matrix a_;
  int64_t words_;
  bool is_first_, is_last_;
  Lookahead next_b_;
  Panels b_, low_right_ = {};
  float* spare_;
  int64_t fetch_b_from_;
  Upcoming upcoming_;
};

}  // namespace heed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
