#include <heed/autograd/kernels/activations.h>
#include <heed/autograd/kernels/kernels.h>

#include <cstring>
#include <numeric>
#include <vector>

namespace heed::kernels {
namespace {

// The Hadamard matrix over sqrt(64) is its own inverse.
void rotate(std::span<double> block) {
  for (size_t gap = 1; gap < kRotated; gap *= 2) {
    for (size_t run = 0; run < block.size(); run += 2 * gap) {
      for (size_t i = run; i < run + gap; ++i) {
        const double a = block[i], b = block[i + gap];
        block[i] = a + b, block[i + gap] = a - b;
      }
    }
  }
  for (double& value : block) value *= 1 / std::sqrt(kRotated);
}

// One block of an operand, as packed_matrix.h describes it.
struct RoundedBlock {
  std::array<double, kBlockDepth> numbers = {};
  Precision precision;
  int64_t size;  // with the padding
  float scale = 0;

  RoundedBlock(Precision of, int64_t depth) : precision(of), size(words_in(depth, of) * per_word(of)) {}

  // From a row of values to integers.
  void round(const Matrix& row, bool limits_pairs) {
    for (int64_t k = 0; k < row.columns; ++k) numbers[k] = row(0, k);
    const double length =
        std::sqrt(std::inner_product(numbers.begin(), numbers.end(), numbers.begin(), 0.0) + kLeastSquares);
    scale = static_cast<float>(length / kBlockLength);
    if (precision == Precision::int8 && std::isfinite(length)) {
      rotate(std::span(numbers).first(size));
      double largest = 0;
      for (int64_t k = 0; k < size; ++k)
        largest = std::max({largest, std::abs(numbers[k]), limits_pairs ? std::abs(numbers[k] + numbers[k ^ 1]) : 0});
      scale = static_cast<float>(largest / kLargestByte + kLeastScale);
    }
    for (double& number : numbers) number = std::isfinite(scale) ? std::nearbyint(number / scale) : 0;
  }

  void restore() {
    if (precision == Precision::int8) rotate(std::span(numbers).first(size));
    for (double& number : numbers) number *= scale;
  }

  template <typename Integer>
  void write(float* header, int64_t width) const {
    constexpr int64_t kPer = sizeof(float) / sizeof(Integer);
    const auto offset = static_cast<int32_t>(-kByteOffset * std::accumulate(numbers.begin(), numbers.end(), 0.0));
    header[0] = scale;
    if (precision == Precision::int8) std::memcpy(header + width, &offset, sizeof offset);
    for (int64_t k = 0; k < size; k += kPer) {
      Integer word[kPer];
      for (int64_t i = 0; i < kPer; ++i) word[i] = static_cast<Integer>(numbers[k + i]);
      std::memcpy(header + (header_words(precision) + k / kPer) * width, word, sizeof word);
    }
  }

  template <typename Integer>
  void read(const float* header, int64_t width) {
    constexpr int64_t kPer = sizeof(float) / sizeof(Integer);
    scale = header[0];
    for (int64_t k = 0; k < size; k += kPer) {
      Integer word[kPer];
      std::memcpy(word, header + (header_words(precision) + k / kPer) * width, sizeof word);
      std::copy_n(word, kPer, numbers.begin() + k);
    }
  }
};

// Calls body(row, first column, columns) for each block of each row.
template <typename Body>
void for_blocks(const Matrix& matrix, const Body& body) {
  for (int64_t i = 0; i < matrix.rows; ++i) {
    for (int64_t k = 0; k < matrix.columns; k += kBlockDepth) body(i, k, std::min(kBlockDepth, matrix.columns - k));
  }
}

// Row by row.
std::vector<double> values_of(const Matrix& matrix, Precision precision) {
  std::vector<double> values(matrix.rows * matrix.columns);
  for_blocks(matrix, [&](int64_t i, int64_t first, int64_t depth) {
    const Matrix row = matrix.take_rows(i, 1).take_columns(first, depth);
    double* to = values.data() + i * matrix.columns + first;
    if (is_integer(precision)) {
      RoundedBlock block(precision, depth);
      block.round(row, /*limits_pairs=*/false);
      block.restore();
      std::copy_n(block.numbers.begin(), depth, to);
    } else {
      for (int64_t k = 0; k < depth; ++k)
        to[k] = precision == Precision::bf16 ? from_bf16(to_bf16(static_cast<float>(row(0, k)))) : row(0, k);
    }
  });
  return values;
}

std::vector<double> columns_of(const PackedMatrix& b) {
  std::vector<double> values(b.columns * b.depth);
  std::vector<int32_t> all(b.columns);
  std::iota(all.begin(), all.end(), 0);
  Kernels().unpack({{reinterpret_cast<std::byte*>(values.data()), DType::f64}, b.columns, b.depth, b.depth}, b, all);
  return values;
}

}  // namespace

void Kernels::pack(const PackedMatrix& packed, const Matrix& b) const {
  for_blocks(b.transposed(), [&](int64_t j, int64_t first, int64_t depth) {
    RoundedBlock block(packed.precision, depth);
    block.round(b.transposed().take_rows(j, 1).take_columns(first, depth), /*limits_pairs=*/true);
    float* header = packed.header(first, j);
    packed.precision == Precision::i16 ? block.write<int16_t>(header, packed.width)
                                       : block.write<int8_t>(header, packed.width);
  });
}

void Kernels::unpack(const Matrix& y, const PackedMatrix& b, std::span<const int32_t> ids) const {
  for_blocks(y, [&](int64_t i, int64_t first, int64_t depth) {
    RoundedBlock block(b.precision, depth);
    if (ids[i] >= 0) {
      const float* header = b.header(first, ids[i]);
      b.precision == Precision::i16 ? block.read<int16_t>(header, b.width) : block.read<int8_t>(header, b.width);
    }
    block.restore();
    for (int64_t k = 0; k < depth; ++k) y.set(i, first + k, block.numbers[k]);
  });
}

void Kernels::matmul(const Product& product) const {
  const Matrix& c = product.c;
  const Precision precision = c.data.dtype == DType::f64 ? Precision::f32 : product.precision;
  const std::vector<double> rows = values_of(product.a, precision);
  const std::vector<double> columns =
      product.packed_b ? columns_of(product.packed_b) : values_of(product.b.transposed(), precision);
  const LowRank& low = product.low_rank;
  const std::vector<double> low_columns = values_of(low.right.transposed(), low.precision());
  const int64_t depth = product.a.columns, rank = low.left.columns;
  for (int64_t i = 0; i < c.rows; ++i) {
    if (product.a_sums) {
      double sum = 0;
      for (int64_t k = 0; k < depth; ++k) sum += is_integer(precision) ? product.a(i, k) : rows[i * depth + k];
      product.a_sums.set(0, i, sum);
    }
    for (int64_t j = 0; j < c.columns; ++j) {
      double sum = product.accumulate ? c(i, j) : product.bias ? product.bias(0, j) : 0;
      for (int64_t k = 0; k < depth; ++k) sum += rows[i * depth + k] * columns[j * depth + k];
      for (int64_t k = 0; k < rank; ++k) sum += low.left(i, k) * low_columns[j * rank + k];
      const auto [value, slope] = activated(product.activation, sum);
      c.set(i, j, value);
      if (product.slope) product.slope.set(i, j, slope);
    }
  }
}

}  // namespace heed::kernels
