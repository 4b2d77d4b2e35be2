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

constexpr int64_t kDeepestBlock = 384;
// Floats in a block of B: half of a small L2. If A must be packed too, which is repeated for each block, wider pays.
constexpr int64_t kBlockSize = 64 * 1024, kWideBlockSize = 144 * 1024;
constexpr int64_t kRowsPackedAtOnce = 48;

// Cuts `size` into at most `parts` pieces that are multiples of `unit`, and gives the size of one.
inline int64_t piece_size(int64_t size, int64_t parts, int64_t unit) { return round_up(divide_up(size, parts), unit); }

// The block of C that one task computes.
struct TaskShape {
  int64_t rows, columns;
};

// Each task packs its own columns of B and reads its own rows of A, so the squarer the less is repeated. Cutting by
// rows has the edge, since the operations before and after cut by rows too.
inline TaskShape choose_task_shape(const Matrix& c, int64_t depth, int64_t widest) {
  constexpr int64_t kCostOfColumn = 8, kCostOfRow = 12, kSmallestTask = 1 << 17;  // in multiply-adds
  const int64_t threads = std::clamp<int64_t>(c.rows * c.columns * depth / kSmallestTask, 1, thread_count());
  TaskShape best{};
  int64_t lowest = INT64_MAX;
  for (int64_t row_parts = threads; row_parts >= 1; --row_parts) {
    if (threads % row_parts != 0) continue;
    const int64_t column_parts = round_up(divide_up(c.columns, widest), threads / row_parts);
    const TaskShape shape{piece_size(c.rows, row_parts, kTileRows), piece_size(c.columns, column_parts, kPanelWidth)};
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
  return product;
}

inline void activate_rows(const Product& product, int64_t first, int64_t count) {
  for (int64_t i = first; product.activation != Activation::none && i < first + count; ++i) {
    float* row = product.c.f32(i);
    activate_row(product.activation, row, product.slope ? product.slope.f32(i) : nullptr, row, product.c.columns);
  }
}

inline void multiply_block(const Product& product, int64_t block_depth) {
  const Matrix& c = product.c;
  const int64_t depth = product.a.columns;
  const auto multiply_strip = !product.bf16       ? multiply<F32>
                              : has_native_bf16() ? multiply<NativeBf16>
                                                  : multiply<WidenedBf16>;

  const int64_t b_size = panels_size(block_depth, c.columns), a_size = round_up(kRowsPackedAtOnce * block_depth, kLine);
  float* packed_b =
      scratch(b_size + a_size + (product.bf16 ? pairs_size(block_depth, std::max(c.columns, kRowsPackedAtOnce)) : 0));
  float *packed_a = packed_b + b_size, *pairs = packed_a + a_size;

  for (int64_t k = 0; k < depth; k += block_depth) {
    Matrix b = product.b.take_rows(k, std::min(block_depth, depth - k));
    const Matrix all_of_a = product.a.take_columns(k, b.rows);
    if (product.bf16) b = to_bf16_pairs(pairs, b);
    Strip strip{.a = nullptr,
                .a_row_stride = 1,
                .a_depth_stride = kTileRows,
                .b = pack_panels(packed_b, b),
                .c = {},
                .rows = 0,
                .columns = c.columns,
                .depth = b.rows};

    const int64_t group = all_of_a.column_stride == 1 ? kTileRows : kRowsPackedAtOnce;
    for (int64_t first = 0; first < c.rows; first += group) {
      Matrix a = all_of_a.take_rows(first, std::min(group, c.rows - first));
      if (product.bf16) a = to_bf16_pairs(pairs, a.transposed()).transposed();
      const bool in_place = a.column_stride == 1;
      if (!in_place) pack_strips(packed_a, a);
      strip.a_row_stride = in_place ? a.row_stride : 1;
      strip.a_depth_stride = in_place ? 1 : kTileRows;

      for (int64_t i = 0; i < a.rows; i += kTileRows) {
        strip.a = in_place ? a.f32(i) : packed_a + i * strip.depth;
        strip.rows = std::min(kTileRows, a.rows - i);
        strip.c = {c.f32(first + i), c.row_stride};
        strip.addend = k > 0 || product.accumulate ? strip.c : Rows{product.bias.f32(), 0};
        multiply_strip(strip);
        if (k + block_depth >= depth) activate_rows(product, first + i, strip.rows);
      }
    }
  }
}

// All of m, n and k are at least 1.
inline void matmul(const Product& product) {
  const Matrix& c = product.c;
  const int64_t depth = product.a.columns;
  if (suits_dots(product)) {
    return parallel_ranges(c.columns, round_up(rows_per_task(depth), kDotColumns * kLine),
                           [&](int64_t begin, int64_t end) {
                             const Product part = part_of(product, 0, begin, {c.rows, end - begin});
                             multiply_by_dots(part);
                             activate_rows(part, 0, c.rows);
                           });
  }

  const int64_t per_element = product.bf16 ? 2 : 1;
  const int64_t block_depth = piece_size(depth, divide_up(depth, kDeepestBlock * per_element), 2);
  const int64_t block_size = product.a.column_stride == 1 && !product.bf16 ? kBlockSize : kWideBlockSize;
  const int64_t widest = round_up(std::min<int64_t>(block_size * per_element / block_depth, 1024), kPanelWidth);
  const TaskShape shape = choose_task_shape(c, depth, widest);
  const int64_t across = divide_up(c.columns, shape.columns);
  parallel_for(divide_up(c.rows, shape.rows) * across, [&](int64_t task) {
    multiply_block(part_of(product, task / across * shape.rows, task % across * shape.columns, shape), block_depth);
  });
}

}  // namespace heed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
