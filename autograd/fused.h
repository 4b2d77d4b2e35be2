// A layer spells out its formula in primitives, and names the fused kernel that gives the same numbers:
//
//   return fused(kernel::Linear{x, weight, bias}, [&] { return matmul(x, transpose(weight)) + bias; });
//
// A fused kernel, heed's or a program's, is a struct of its arguments with a `static constexpr Op op` that names it,
// and a run() that computes it and calls record().
#pragma once

#include <heed/autograd/ops/activations.h>
#include <heed/autograd/record.h>
#include <heed/autograd/scopes.h>

#include <array>
#include <span>

namespace heed {

namespace detail {

class InRegion {
 public:
  explicit InRegion(const Op& op);

 private:
  Region region_;
  Scope<const Region*> scope_;
};

}  // namespace detail

// Runs the kernel, or in Mode::composed the formula, whose operations then make a Region with the kernel's name.
template <typename Kernel, typename Formula>
auto fused(const Kernel& kernel, const Formula& formula) -> decltype(kernel.run()) {
  if (mode() == Mode::fused) return kernel.run();
  const detail::InRegion region(Kernel::op);
  return formula();
}

// Wherever a kernel takes a bias, it may be no tensor.
namespace kernel {

// LoRA's two matrices: [rank, in] and [out, rank]. With them, a layer's W stands for W + scale B A.
struct Adapter {
  Tensor a = {}, b = {};
  double scale = 1;
};

struct Linear {
  static constexpr Op op{"linear", "y = f(z), z = x W^T + b", "dz = dy * f'(z), dx = dz W, dW = dz^T x, db = sum(dz)"};
  Tensor x, weight, bias = {};  // [..., in], [out, in], [out]
  Activation activation = Activation::none;
  bool feeds_product = false;  // the result only goes into another product, so under bf16 it is kept in bf16
  Adapter adapter = {};

  Tensor run() const;
};

// A residual connection.
struct AddDropped {
  static constexpr Op op{"add_dropped", "y = x + u * mask / (1 - rate)", "dx = dy, du = dy * mask / (1 - rate)"};
  Tensor x, update;
  double rate = 0;

  Tensor run() const;
};

// Both norms work over the last axis.
struct LayerNorm {
  static constexpr Op op{"layer_norm", "y = z * w + b, z = (x - mean(x)) / s, s = sqrt(variance(x) + epsilon)",
                         "dz = dy * w, dx = (dz - mean(dz) - z * mean(dz * z)) / s, dw = sum(dy * z), db = sum(dy)"};
  Tensor x, weight, bias = {};
  double epsilon = 1e-5;

  Tensor run() const;
};

struct RmsNorm {
  static constexpr Op op{"rms_norm", "y = z * w, z = x / s, s = sqrt(mean(x^2) + epsilon)",
                         "dz = dy * w, dx = (dz - z * mean(dz * z)) / s, dw = sum(dy * z)"};
  Tensor x, weight;
  double epsilon = 1e-6;

  Tensor run() const;
};

// For each head of each sequence, with dropout on P. It keeps no matrix of scores.
struct Attention {
  static constexpr Op op{"attention", "Y = P V, P = softmax(S), S = Q K^T * scale + bias",
                         "dV = P^T dY, dP = dY V^T, dS = P * (dP - sum(dP * P)), "
                         "dQ = dS K * scale, dK = dS^T Q * scale"};
  Tensor query, key, value;  // packed: [tokens, heads * head size]
  Sequences queries, keys;
  int64_t heads = 1;
  double scale = 1;
  bool causal = false;  // a query sees no later key; the last query lines up with the last key
  double dropout = 0;
  Tensor bias = {};       // [heads, longest query sequence, longest key sequence]
  int64_t key_heads = 0;  // if key and value have fewer heads, each shared by neighbouring query heads
  int64_t window = 0;     // if a query sees only the keys that are nearer than this

  void check() const;  // that the shapes fit together
  Tensor run() const;
};

// Turns the pairs (i, i + head size / 2) of each head by the angles of its row's position. It keeps the dtype of x.
struct Rotary {
  static constexpr Op op{"rotary", "(ya, yb) = (a cos - b sin, a sin + b cos), for each pair (a, b) of x",
                         "dx = dy, each pair turned back by its angle"};
  Tensor x;               // packed: [tokens, heads * head size]
  Tensor cosines, sines;  // constants: [positions, head size / 2]
  Tensor positions;       // [tokens]

  void check() const;  // that the shapes fit together
  Tensor run() const;
};

// It keeps no matrix of logits, and skips rows with no target.
struct ProjectedLoss {
  static constexpr Op op{"projected_loss", "y = mean(-ln p[target]), p = softmax(x W^T + b)",
                         "dz = dy * (p - one_hot(target)) / n, dx = dz W, dW = dz^T x, db = sum(dz)"};
  Tensor x, weight, bias, targets;

  Tensor run() const;
};

// One step of Adam or AdamW, in place on the weight and its two moments.
struct AdamUpdate {
  static constexpr Op op{"adam"};
  Tensor weight, gradient, m, v;
  int64_t step = 1;  // counts from 1
  double rate = 0, beta1 = 0, beta2 = 0, epsilon = 0;
  double gradient_scale = 1;
  double l2_penalty = 0;    // Adam's decay: joins the gradient
  double weight_decay = 0;  // AdamW's decay: shrinks the weight

  void run() const;
};

// One step of Muon, in place on each weight and its momentum m. With g = gradient_scale * gradient:
// m = momentum * m + g;  x = momentum * m + g, over its norm;  w = shrink * w - step_size * quintics(x)
struct MuonUpdate {
  static constexpr Op op{"muon"};
  struct Matrix {
    Tensor weight, gradient, m;
    double gradient_scale = 1, shrink = 1, step_size = 0;
  };
  std::vector<Matrix> matrices = {};
  double momentum = 0, epsilon = 0;
  std::span<const std::array<double, 3>> quintics;  // a s + b s^3 + c s^5; at least one, and no c is 0

  void run() const;
};

}  // namespace kernel
}  // namespace heed
