// Operands of products in integers. Along the depth they are cut into blocks, and each block has its own scale.
// A block's products are summed exactly, in 32 bits, and the blocks are added in f32.
//
// i16:  the scale makes the block's length kBlockLength. By Cauchy-Schwarz, no sum then leaves 32 bits.
// int8: each run of 64 is first multiplied by a Hadamard matrix. That is a rotation, so it changes no dot product,
//       and it spreads an outlier over the run. Then the scale makes the largest number 127.
//
// A NaN or an infinity makes its block's scale one too, and so reaches the result.
#pragma once

#include <heed/autograd/kernels/threads.h>
#include <heed/autograd/precision.h>

#include <cfloat>

namespace heed::kernels {

inline constexpr int64_t kBlockDepth = 256, kRotated = 64;
inline constexpr float kBlockLength = 32'750, kLargestByte = 127;
// Squares that are too small for f32 must still count, or a length would be too short.
inline constexpr float kLeastSquares = kBlockDepth * FLT_MIN;
inline constexpr float kLeastScale = 0x1p-100F;
// The bytes of A are unsigned: this much is added to each.
inline constexpr int32_t kByteOffset = 128;

constexpr bool is_integer(Precision precision) { return precision == Precision::i16 || precision == Precision::int8; }

// A product reads 32-bit words, which hold neighbours along the depth, the first in the lowest bits.
constexpr int64_t per_word(Precision precision) {
  return precision == Precision::f32 ? 1 : precision == Precision::int8 ? 4 : 2;
}
constexpr int64_t words_in(int64_t depth, Precision precision) {
  return divide_up(precision == Precision::int8 ? round_up(depth, kRotated) : depth, per_word(precision));
}

// A block of B starts with its scale. In int8 a second word follows: -kByteOffset times the sum of its integers.
constexpr int64_t header_words(Precision precision) {
  return precision == Precision::int8 ? 2 : precision == Precision::i16 ? 1 : 0;
}
constexpr int64_t packed_words(int64_t depth, Precision precision) {
  return words_in(depth, precision) + divide_up(depth, kBlockDepth) * header_words(precision);
}

// B, rounded once for many products: panels of `width` columns, each [packed_words(depth)][width]. In int8 the sum of
// each pair of neighbours is within 128 too, so that AVX2 can add their products in 16 bits.
struct PackedMatrix {
  float* data = nullptr;
  Precision precision = Precision::i16;
  int64_t depth = 0, columns = 0, width = 1;
  int64_t stride = packed_words(depth, precision) * width;  // from one panel to the next

  explicit operator bool() const { return data != nullptr; }
  int64_t size() const { return divide_up(columns, width) * stride; }  // in words

  // Of the block that starts at `row`.
  float* header(int64_t row, int64_t column) const {
    return data + column / width * stride + packed_words(row, precision) * width + column % width;
  }
  // From the start of a block, and of a panel.
  PackedMatrix take(int64_t row, int64_t rows, int64_t column, int64_t count) const {
    return {header(row, column), precision, rows, count, width, stride};
  }
};

}  // namespace heed::kernels
