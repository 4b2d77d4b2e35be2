// All the arithmetic that a device must provide. Kernels trust their arguments: the operations have checked them.
// Matrices have contiguous rows and one dtype, except where it says otherwise.
#pragma once

#include <heed/autograd/kernels/packed_matrix.h>
#include <heed/autograd/kernels/views.h>
#include <heed/autograd/ops/activations.h>
#include <heed/autograd/random.h>

#include <algorithm>
#include <span>

namespace heed::kernels {

enum class Unary { abs, exp, log, sqrt, sin, cos, erf, sigmoid, tanh, relu, gelu, gelu_tanh, silu };
enum class Binary { add, subtract, multiply, divide, power, maximum, minimum, less, less_equal, equal, not_equal };
enum class Reduction { sum, max, min, argmax };

// A contiguous [outer, reduced, inner] array.
struct Extents {
  int64_t outer, reduced, inner;
};

// A second, shallow product. The rows of `left` are contiguous; in bf16 they are whole pairs, and `right` is rounded
// too.
struct LowRank {
  Matrix left = {}, right = {};

  explicit operator bool() const { return static_cast<bool>(left); }
  Precision precision() const { return left.data.dtype == DType::bf16 ? Precision::bf16 : Precision::f32; }
};

// c = activation(a b + bias), or c += a b. The operands a and b may be transposed.
struct Product {
  Matrix c, a, b;
  // What a and b are rounded to; f64 ignores it. In any other, b may be bf16. In bf16 so may a, and a c that is not
  // added to.
  Precision precision = Precision::f32;
  bool accumulate = false;
  Matrix bias = {};
  Activation activation = Activation::none;
  Matrix slope = {};           // receives the activation's derivative; laid out like c, and in f32 or bf16
  Matrix a_sums = {};          // receives the sum of each row of a transposed a: the gradient of a bias
  PackedMatrix packed_b = {};  // in this precision. It takes the place of b's values, and int8 needs it
  LowRank low_rank = {};       // is added to a b while c is in the cache: an adapter's part
};

// A product with at most this many rows waits for memory, not for arithmetic.
inline constexpr int64_t kFewRows = 24;
// Up to this many rows, a linear layer of this depth gives each the bits that it would get alone.
constexpr int64_t rows_summed_as_one(int64_t depth) { return std::clamp<int64_t>(depth / 32, 2, kFewRows); }

struct Norm {
  Matrix x, weight;
  Matrix statistics;  // [rows, 2]: the mean and 1 / deviation, from the forward pass
  bool centered;      // or else the mean is taken to be 0
};

struct NormGradients {
  Matrix dy, dx, dweight, dbias;
  bool accumulate_dx = false;
};

// In each head of row r, with a = x[i] and b = x[i + head size / 2]:  y[i] = a cos - b sin, y[i + head size / 2] =
// a sin + b cos, where cos = cosines(positions[r], i) and sin = sines(positions[r], i).
struct Rotation {
  Matrix cosines, sines;  // [positions, head size / 2], in f32 or f64 whatever the dtype of x and y
  std::span<const int32_t> positions;
  bool back = false;  // turns the other way, with -sin: the gradient
};

struct Attention {
  // [tokens, heads * head size], where key and value may have fewer heads. If these are bf16, the others are f32.
  Matrix query, key, value, output;
  Matrix statistics;  // [heads * query tokens, 2]: for a kernel to keep a query's softmax in until backward
  Matrix bias;        // [heads * longest query sequence, longest key sequence]
  std::span<const int64_t> query_offsets, key_offsets;
  int64_t heads;
  double scale;
  bool causal;
  int64_t window;  // a query sees the keys that are nearer than this; 0 for all
  double dropout;
  RandomKey dropout_site;
  int64_t first_example;

  int64_t sequences() const { return std::ssize(query_offsets) - 1; }
  // The query heads that share a head of keys and values.
  int64_t group() const { return key.columns == 0 ? 1 : query.columns / key.columns; }
};

// dbias starts at zero and is added to. The others are overwritten.
struct AttentionGradients {
  Matrix doutput, dquery, dkey, dvalue, dbias;
};

// g = gradient_scale * gradient + l2_penalty * w;  m and v follow g and g^2;
// w = shrink * w - step_size * m / (sqrt(v) * v_scale + epsilon)
struct Adam {
  Pointer weight, gradient, m, v;
  int64_t size;
  double gradient_scale, l2_penalty, beta1, beta2, shrink, step_size, v_scale, epsilon;
};

// This class is the reference, defined in reference/: plain loops on one thread, which compute in f64 whatever the
// dtype. A tuned set overrides what it has, and is tested against it.
class Kernels {
 public:
  virtual ~Kernels() = default;

  virtual std::string_view name() const { return "reference"; }
  virtual bool has_native_bf16() const { return false; }
  virtual Precision fastest_precision() const { return Precision::f32; }
  virtual int64_t panel_width() const { return 1; }  // of the PackedMatrix that it is fast with

  // Element by element, on views of one shape and of any dtypes. The output may be one of the inputs.
  virtual void copy(const View& y, const View& x) const;
  virtual void unary(Unary function, const View& y, const View& x) const;
  virtual void binary(Binary function, const View& y, const View& a, const View& b) const;
  virtual void where(const View& y, const View& mask, const View& a, const View& b) const;

  virtual void reduce(Reduction reduction, Pointer y, Pointer x, const Extents& extents) const;
  virtual double sum_of_squares(Pointer x, int64_t size) const;
  virtual void matmul(const Product& product) const;

  virtual void pack(const PackedMatrix& packed, const Matrix& b) const;
  // As gather_rows(), from the columns of b.
  virtual void unpack(const Matrix& y, const PackedMatrix& b, std::span<const int32_t> ids) const;

  // y[i] = table[ids[i]], and table[ids[i]] += x[i]. A negative id stands for a row of zeros.
  virtual void gather_rows(const Matrix& y, const Matrix& table, std::span<const int32_t> ids) const;
  virtual void scatter_add_rows(const Matrix& table, const Matrix& x, std::span<const int32_t> ids) const;

  // y = dropout(x), plus the addend if there is one.
  virtual void dropout(const Matrix& y, const Matrix& x, const Matrix& addend, std::span<const uint64_t> row_keys,
                       double rate) const;
  virtual void softmax(const Matrix& y, const Matrix& x) const;

  // Returns the sum of the rows' losses, and writes `gradient_scale` times their gradient to dlogits, which may be
  // bf16, or the logits themselves. The logits are spoilt.
  virtual double cross_entropy(const Matrix& dlogits, const Matrix& logits, std::span<const int32_t> targets,
                               double gradient_scale) const;

  virtual void layer_norm(const Matrix& y, const Norm& norm, const Matrix& bias, double epsilon) const;
  virtual void layer_norm_backward(const Norm& norm, const NormGradients& gradients) const;

  virtual void rotary(const Matrix& y, const Matrix& x, const Rotation& rotation) const;
  virtual void attention(const Attention& attention) const;
  virtual void attention_backward(const Attention& attention, const AttentionGradients& gradients) const;

  virtual void adam(const Adam& update) const;
};

const Kernels& active();

}  // namespace heed::kernels
