// The matrix product. A task packs a block of B, which then stays in its core's L2 cache while strips of A pass
// through L1. An element of C is always summed in the same order, however the tasks are cut.
#if defined(HEED_KERNELS_MATMUL_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef HEED_KERNELS_MATMUL_INL_H
#undef HEED_KERNELS_MATMUL_INL_H
#else
#define HEED_KERNELS_MATMUL_INL_H
#endif

#include <heed/autograd/kernels/cpu/dots-inl.h>
#include <heed/autograd/kernels/cpu/functions-inl.h>
#include <heed/autograd/kernels/cpu/packing-inl.h>

HWY_BEFORE_NAMESPACE();
namespace heed::kernels::HWY_NAMESPACE {

constexpr int64_t kDeepestBlock = 256;  // in words
// Words in a block of B: half of a small L2. If A must be packed too, which is repeated for each block, wider pays.
constexpr int64_t kBlockSize = 64 * 1024, kWideBlockSize = 96 * 1024;
constexpr int64_t kRowsPackedAtOnce = 2 * kLine;

// Cuts `size` into at most `parts` pieces that are multiples of `unit`, and gives the size of one.
inline int64_t piece_size(int64_t size, int64_t parts, int64_t unit) { return round_up(divide_up(size, parts), unit); }

// The block of C that one task computes.
struct TaskShape {
  int64_t rows, columns;
};

// Each task packs its own columns of B and reads its own rows of A, so the squarer the less is repeated. Cutting by
// rows has the edge, since the operations before and after cut by rows too.
inline TaskShape choose_task_shape(const Matrix& c, int64_t depth, int64_t widest, int64_t row_unit) {
  constexpr int64_t kCostOfColumn = 8, kCostOfRow = 12, kSmallestTask = 1 << 17;  // in multiply-adds
  const int64_t threads = std::clamp<int64_t>(c.rows * c.columns * depth / kSmallestTask, 1, thread_count());
  TaskShape best{};
  int64_t lowest = INT64_MAX;
  for (int64_t row_parts = threads; row_parts >= 1; --row_parts) {
    if (threads % row_parts != 0) continue;
    const int64_t column_parts = round_up(divide_up(c.columns, widest), threads / row_parts);
    const TaskShape shape{piece_size(c.rows, row_parts, row_unit), piece_size(c.columns, column_parts, kPanelWidth)};
    const int64_t rounds = divide_up(divide_up(c.rows, shape.rows) * divide_up(c.columns, shape.columns), threads);
    const int64_t cost = rounds * (shape.rows + kCostOfColumn) * (shape.columns + kCostOfRow);
    if (cost < lowest) best = shape, lowest = cost;
  }
  return best;
}

// The part of a product that gives these rows and columns of C.
inline Product part_of(Product product, int64_t row, int64_t column, TaskShape shape) {
  const int64_t rows = std::min(shape.rows, product.c.rows - row),
                columns = std::min(shape.columns, product.c.columns - column);
  product.a = product.a.take_rows(row, rows);
  product.b = product.b.take_columns(column, columns);
  product.c = product.c.take_rows(row, rows).take_columns(column, columns);
  if (product.bias) product.bias = product.bias.take_columns(column, columns);
  if (product.slope) product.slope = product.slope.take_rows(row, rows).take_columns(column, columns);
  if (product.a_sums) product.a_sums = column == 0 ? product.a_sums.take_columns(row, rows) : Matrix{};
  return product;
}

inline bool packs_a(const Product& product) { return product.a.column_stride != 1 || product.a_sums; }

// One block of the depth, for all the rows of a task.
class Pass {
 public:
  Pass(const Product& product, int64_t first, int64_t depth, float* memory)
      : product_(product),
        a_(product.a.take_columns(first, depth)),
        words_(words_in(depth, product.bf16)),
        b_(pack_panels(memory, product.b.take_rows(first, depth), product.bf16)),
        spare_(memory + panels_size(words_, product.c.columns)),
        is_first_(first == 0),
        is_last_(first + depth == product.a.columns) {}

  static int64_t memory_size(int64_t words, int64_t columns) {
    return panels_size(words, columns) + word_rows_size(kRowsPackedAtOnce, words);
  }

  // `next_b` is what this thread is likely to pack next.
  void run(const Matrix& next_b) {
    const Lookahead ahead(next_b);
    const int64_t per_strip = divide_up(product_.c.columns, kPanelWidth) * divide_up(words_, Lookahead::kWordsBetween);
    int64_t start_ahead =
        a_.rows - (divide_up(ahead.fetches(), per_strip) + 1) * kTileRows;  // earlier, it would be evicted
    const bool packs = packs_a(product_);
    const int64_t most = packs ? kRowsPackedAtOnce : kTileRows;
    for (int64_t row = 0; row < a_.rows; row += most) {
      const int64_t rows = std::min(most, a_.rows - row), next = row + rows;
      upcoming_.a = Lookahead(a_.take_rows(next, std::min(most, a_.rows - next)));
      if (next > start_ahead) upcoming_.b = ahead, start_ahead = INT64_MAX;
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
    HWY_ALIGN float tile[kTileRows * kPanelWidth];
    Strip strip{a, b_, {}, rows, 0, words_, product_.bf16, {}, nullptr, &upcoming_};
    for (int64_t j = 0; j < c.columns; j += kPanelWidth, strip.b.data += b_.stride) {
      strip.columns = std::min(kPanelWidth, c.columns - j);
      prefetch_rows(c, row, rows, j, strip.columns);
      if (activates && slope) prefetch_rows(slope, row, rows, j, strip.columns);

      const Rows place{c.is_f32() ? c.f32(row) + j : nullptr, c.row_stride};
      strip.addend = !is_first_ || product_.accumulate ? place
                     : product_.bias                   ? Rows{product_.bias.f32() + j, 0}
                                                       : Rows{};
      strip.c = activates ? Rows{tile, kPanelWidth} : place;
      strip.narrow_c = activates || c.is_f32() ? nullptr : row_of<Half>(c, row) + j;
      multiply(strip);
      if (activates) activate_block(product_.activation, {tile, kPanelWidth, rows, strip.columns}, c, slope, row, j);
    }
  }

  const Product& product_;
  Matrix a_;
  int64_t words_;
  Panels b_;
  float* spare_;
  bool is_first_, is_last_;
  Upcoming upcoming_;
};

// All of m, n and k are at least 1.
inline void matmul(const Product& product) {
  const Matrix& c = product.c;
  const int64_t depth = product.a.columns;
  if (suits_dots(product)) {
    return parallel_ranges(
        c.columns, round_up(rows_per_task(depth), kDotColumns * kLine),
        [&](int64_t begin, int64_t end) { multiply_by_dots(part_of(product, 0, begin, {c.rows, end - begin})); });
  }

  // A narrow C cannot hold a sum that is still growing.
  const int64_t passes = c.is_f32() ? divide_up(words_in(depth, product.bf16), kDeepestBlock) : 1;
  const int64_t block_depth = piece_size(depth, passes, 2), words = words_in(block_depth, product.bf16);
  const int64_t block_size = packs_a(product) ? kWideBlockSize : kBlockSize;
  const int64_t widest = round_up(std::clamp<int64_t>(block_size / words, 1, 1024), kPanelWidth);
  const TaskShape shape = choose_task_shape(c, depth, widest, packs_a(product) ? kLine : kTileRows);
  const int64_t across = divide_up(c.columns, shape.columns);
  const int64_t tasks = divide_up(c.rows, shape.rows) * across;
  const auto part_for = [&](int64_t task) {
    return part_of(product, task / across * shape.rows, task % across * shape.columns, shape);
  };
  const auto block_of = [&](const Matrix& b, int64_t k) { return b.take_rows(k, std::min(block_depth, depth - k)); };
  parallel_for(tasks, [&](int64_t task) {
    const Product part = part_for(task);
    float* memory = scratch(Pass::memory_size(words, shape.columns));
    const bool goes_on = (task + 1) % divide_up(tasks, thread_count()) != 0 && task + 1 < tasks;
    const Matrix afterwards = goes_on ? block_of(part_for(task + 1).b, 0) : Matrix{};
    for (int64_t k = 0; k < depth; k += block_depth) {
      const int64_t next = k + block_depth;
      Pass(part, k, std::min(block_depth, depth - k), memory).run(next < depth ? block_of(part.b, next) : afterwards);
    }
  });
}

}  // namespace heed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
