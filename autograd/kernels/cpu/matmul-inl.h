// How a matrix product is cut up and shared between threads. An element of C is always summed in the same order.
#if defined(HEED_KERNELS_MATMUL_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef HEED_KERNELS_MATMUL_INL_H
#undef HEED_KERNELS_MATMUL_INL_H
#else
#define HEED_KERNELS_MATMUL_INL_H
#endif

#include <heed/autograd/kernels/cpu/dots-inl.h>
#include <heed/autograd/kernels/cpu/pass-inl.h>
#include <heed/autograd/kernels/cpu/streams-inl.h>

#include <atomic>
#include <memory>
#include <optional>

HWY_BEFORE_NAMESPACE();
namespace heed::kernels::HWY_NAMESPACE {

constexpr int64_t kDeepestBlock = 256;  // in words
// Words in a block of B: half of a small L2. If A must be packed too, which is repeated for each block, wider pays.
constexpr int64_t kBlockSize = 64 * 1024, kWideBlockSize = 96 * 1024;

// Cuts `size` into at most `parts` pieces that are multiples of `unit`, and gives the size of one.
inline int64_t piece_size(int64_t size, int64_t parts, int64_t unit) { return round_up(divide_up(size, parts), unit); }

// The block of C for which a thread packs B once.
struct BlockShape {
  int64_t rows, columns;
};

// Each block needs its own columns of B packed and its own rows of A read, so the squarer the less is repeated. Cutting
// by rows has the edge, since the operations before and after cut by rows too.
inline BlockShape choose_block_shape(const Matrix& c, int64_t depth, int64_t widest, int64_t row_unit,
                                     int64_t most_threads) {
  constexpr int64_t kCostOfColumn = 8, kCostOfRow = 12, kSmallestTask = 1 << 17;  // in multiply-adds
  const int64_t threads =
      std::clamp<int64_t>(std::max(c.rows, kTileRows) * c.columns * depth / kSmallestTask, 1, most_threads);
  BlockShape best{};
  int64_t lowest = INT64_MAX;
  for (int64_t row_parts = threads; row_parts >= 1; --row_parts) {
    if (threads % row_parts != 0) continue;
    const int64_t column_parts = round_up(divide_up(c.columns, widest), threads / row_parts);
    const BlockShape shape{piece_size(c.rows, row_parts, row_unit), piece_size(c.columns, column_parts, kPanelWidth)};
    const int64_t rounds = divide_up(divide_up(c.rows, shape.rows) * divide_up(c.columns, shape.columns), threads);
    const int64_t cost = rounds * (shape.rows + kCostOfColumn) * (shape.columns + kCostOfRow);
    if (cost < lowest) best = shape, lowest = cost;
  }
  return best;
}

// The part of a product that gives these rows and columns of C.
inline Product part_of(Product product, int64_t row, int64_t column, BlockShape shape) {
  const int64_t rows = std::min(shape.rows, product.c.rows - row),
                columns = std::min(shape.columns, product.c.columns - column);
  product.a = product.a.take_rows(row, rows);
  if (PackedMatrix& b = product.packed_b)
    b = b.take(0, b.depth, column, columns);
  else
    product.b = product.b.take_columns(column, columns);
  product.c = product.c.take_rows(row, rows).take_columns(column, columns);
  if (product.bias) product.bias = product.bias.take_columns(column, columns);
  if (LowRank& low = product.low_rank) low = {low.left.take_rows(row, rows), low.right.take_columns(column, columns)};
  if (product.slope) product.slope = product.slope.take_rows(row, rows).take_columns(column, columns);
  if (product.a_sums) product.a_sums = column == 0 ? product.a_sums.take_columns(row, rows) : Matrix{};
  return product;
}

// The pass that this thread is in. Its next task most often goes on with it.
struct CurrentPass {
  int64_t id = -1;
  std::optional<Pass> pass;
};

// A task is a few rows of a block, so that a thread that is ahead, as on a faster core, can take over from another.
// The products have one shape.
inline void multiply_blocks(std::span<const Product> products, const Method& method, int64_t pass_depth,
                            BlockShape shape) {
  constexpr int64_t kTaskSize = 1 << 20;  // in multiply-adds of words
  static std::atomic<int64_t> next_id = 0;
  const Product& product = products.front();
  const int64_t depth = product.a.columns, threads = free_threads();
  const int64_t across = divide_up(product.c.columns, shape.columns);
  const int64_t per_product = divide_up(product.c.rows, shape.rows) * across,
                blocks = per_product * std::ssize(products);
  const int64_t task_size = method.on_amx ? 8 * kTaskSize : kTaskSize;
  const int64_t fewest_rows =
      std::max(divide_up(task_size, shape.columns * words_in(pass_depth, product.precision)), kRowsPackedAtOnce);
  const int64_t task_rows = threads == 1 ? shape.rows : round_up(fewest_rows, method.rows_at_once);
  const int64_t per_block = divide_up(shape.rows, task_rows), per_thread = divide_up(blocks, threads);

  const auto part = [&](int64_t block) {
    return part_of(products[block / per_product], block % per_product / across * shape.rows,
                   block % across * shape.columns, shape);
  };
  const auto depth_from = [&](int64_t k) { return std::min(pass_depth, depth - k); };
  const auto b_after = [&](int64_t block, int64_t k) {
    const bool is_last = (block + 1) % per_thread == 0 || block + 1 == blocks;  // of this thread's
    if (!is_last) return memory_of_b(part(block + 1), k, depth_from(k));
    k += pass_depth;
    return k < depth ? memory_of_b(part(block / per_thread * per_thread), k, depth_from(k)) : Matrix{};
  };
  for (int64_t k = 0; k < depth; k += pass_depth) {
    const int64_t first_id = next_id.fetch_add(blocks);
    parallel_for(blocks * per_block, [&](int64_t task) {
      thread_local CurrentPass current;
      const int64_t block = task / per_block;
      if (!current.pass || current.id != first_id + block) {
        current.pass.emplace(part(block), method, k, depth_from(k), b_after(block, k));
        current.id = first_id + block;
      }
      current.pass->run(task % per_block * task_rows, task_rows);
    });
  }
}

inline void multiply_all(std::span<const Product> products, Extension extension) {
  const Product& product = products.front();
  const Method method(product, extension);
  const Matrix& c = product.c;
  const Precision precision = product.precision;
  const int64_t depth = product.a.columns, all_words = words_in(depth, precision);
  const int64_t cache = method.on_amx ? 3 : 1;  // those processors have 2 MB of L2
  // A narrow C cannot hold a sum that is still growing, and a few rows read B only once.
  const bool streams = product.packed_b && c.rows <= kTileRows;
  const bool at_once = !c.is_f32() || streams || panels_size(all_words, c.columns) <= cache * kBlockSize;
  const int64_t pass_depth = piece_size(depth, at_once ? 1 : divide_up(all_words, kDeepestBlock),
                                        is_integer(precision) ? kBlockDepth
                                        : method.on_amx       ? 2 * kLine
                                                              : 2);
  const int64_t block_size = cache * (packs_a(product) || precision == Precision::int8 ? kWideBlockSize : kBlockSize);
  const int64_t widest = round_up(
      std::clamp<int64_t>(block_size / words_in(std::min(pass_depth, depth), precision), 1, 1024), kPanelWidth);
  const int64_t threads = divide_up(free_threads(), std::ssize(products));
  const int64_t row_unit = method.on_amx ? kAmxRows : packs_a(product) ? kLine : kTileRows;
  multiply_blocks(products, method, pass_depth, choose_block_shape(c, depth, widest, row_unit, threads));
}

// A weight's gradient sums over tokens, and each half of those was last touched by other cores. If C is small, less
// moves between the cores when each half is summed where it lies.
inline bool suits_halves(const Product& product) {
  const Matrix& c = product.c;
  const int64_t depth = product.a.columns;
  return packs_a(product) && c.is_f32() && product.activation == Activation::none && !product.low_rank &&
         depth % (is_integer(product.precision) ? 2 * kBlockDepth : 2) == 0 && depth >= kDeepestBlock &&
         6 * c.rows * c.columns <= (c.rows + c.columns) * depth;
}

inline void multiply_by_halves(const Product& product, Extension extension) {
  const Matrix& c = product.c;
  const int64_t half = product.a.columns / 2, size = c.rows * c.columns;
  const std::unique_ptr<std::byte, decltype(&release)> memory(allocate((size + c.rows) * sizeof(float)), release);
  const Matrix rest{{memory.get()}, c.rows, c.columns, c.columns}, rest_sums{rest.data + size, 1, c.rows, c.rows};
  std::array halves{product, Product{.c = rest,
                                     .a = {},
                                     .b = {},
                                     .precision = product.precision,
                                     .a_sums = product.a_sums ? rest_sums : Matrix{}}};
  for (int64_t i = 0; i < 2; ++i) {
    halves[i].a = product.a.take_columns(i * half, half);
    if (product.packed_b)
      halves[i].packed_b = product.packed_b.take(i * half, half, 0, c.columns);
    else
      halves[i].b = product.b.take_rows(i * half, half);
  }
  multiply_all(halves, extension);
  parallel_ranges(c.rows, rows_per_task(c.columns), [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) add_row(c.f32(i), rest.f32(i), c.columns);
  });
  if (product.a_sums) add_row(product.a_sums.f32(), rest_sums.f32(), c.rows);
}

// All of m, n and k are at least 1.
inline void matmul(const Product& product, Extension extension) {
  if (suits_streams(product)) return multiply_by_streams(product, extension);
  if (suits_halves(product)) return multiply_by_halves(product, extension);
  if (!suits_dots(product)) return multiply_all({&product, 1}, extension);
  const int64_t grain = round_up(rows_per_task(product.a.columns), kDotColumns * kLine);
  parallel_ranges(product.c.columns, grain, [&](int64_t begin, int64_t end) {
    multiply_by_dots(part_of(product, 0, begin, {product.c.rows, end - begin}));
  });
}

}  // namespace heed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
