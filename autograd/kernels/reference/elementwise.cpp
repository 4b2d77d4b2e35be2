#include <heed/autograd/kernels/activations.h>
#include <heed/autograd/kernels/dropout_mask.h>
#include <heed/autograd/kernels/kernels.h>

namespace heed::kernels {
namespace {

// y = function({inputs...}), for each element.
template <typename Function, typename... Inputs>
void map_elements(const Function& function, const View& y, const Inputs&... inputs) {
  constexpr size_t kInputs = sizeof...(inputs);
  const RowWalk<kInputs + 1> walk({inputs..., y});
  for (int64_t row = 0; row < walk.rows(); ++row) {
    std::array<Pointer, kInputs + 1> rows;
    for (size_t v = 0; v <= kInputs; ++v) rows[v] = walk.row(v, row);
    for (int64_t i = 0; i < walk.length(); ++i) {
      std::array<double, kInputs> values;
      for (size_t v = 0; v < kInputs; ++v) values[v] = rows[v].get(i * walk.stride(v));
      rows[kInputs].set(i * walk.stride(kInputs), function(values));
    }
  }
}

double evaluate(Unary function, double x) {
  switch (function) {
    case Unary::abs: return std::abs(x);
    case Unary::exp: return std::exp(x);
    case Unary::log: return std::log(x);
    case Unary::sqrt: return std::sqrt(x);
    case Unary::sin: return std::sin(x);
    case Unary::cos: return std::cos(x);
    case Unary::erf: return std::erf(x);
    case Unary::sigmoid: return logistic(x);
    case Unary::tanh: return activated(Activation::tanh, x).value;
    case Unary::relu: return activated(Activation::relu, x).value;
    case Unary::gelu: return activated(Activation::gelu, x).value;
    case Unary::gelu_tanh: return activated(Activation::gelu_tanh, x).value;
    case Unary::silu: return activated(Activation::silu, x).value;
  }
  return NAN;
}

double evaluate(Binary function, double a, double b) {
  switch (function) {
    case Binary::add: return a + b;
    case Binary::subtract: return a - b;
    case Binary::multiply: return a * b;
    case Binary::divide: return a / b;
    case Binary::power: return std::pow(a, b);
    case Binary::maximum: return a > b || std::isnan(a) ? a : b;
    case Binary::minimum: return a < b || std::isnan(a) ? a : b;
    case Binary::less: return a < b;
    case Binary::less_equal: return a <= b;
    case Binary::equal: return a == b;
    case Binary::not_equal: return a != b;
  }
  return NAN;
}

}  // namespace

void Kernels::copy(const View& y, const View& x) const {
  map_elements([](const auto& in) { return in[0]; }, y, x);
}

void Kernels::unary(Unary function, const View& y, const View& x) const {
  map_elements([&](const auto& in) { return evaluate(function, in[0]); }, y, x);
}

void Kernels::binary(Binary function, const View& y, const View& a, const View& b) const {
  map_elements([&](const auto& in) { return evaluate(function, in[0], in[1]); }, y, a, b);
}

void Kernels::where(const View& y, const View& mask, const View& a, const View& b) const {
  map_elements([](const auto& in) { return in[0] != 0 ? in[1] : in[2]; }, y, mask, a, b);
}

void Kernels::dropout(const Matrix& y, const Matrix& x, const Matrix& addend, std::span<const uint64_t> row_keys,
                      double rate) const {
  for (int64_t i = 0; i < x.rows; ++i) {
    for (int64_t j = 0; j < x.columns; ++j)
      y.set(i, j, (addend ? addend(i, j) : 0) + x(i, j) * dropout_factor(row_keys[i], j, rate));
  }
}

void Kernels::adam(const Adam& update) const {
  for (int64_t i = 0; i < update.size; ++i) {
    const double w = update.weight.get(i);
    const double g = update.gradient_scale * update.gradient.get(i) + update.l2_penalty * w;
    const double m = update.beta1 * update.m.get(i) + (1 - update.beta1) * g;
    const double v = update.beta2 * update.v.get(i) + (1 - update.beta2) * g * g;
    update.m.set(i, m);
    update.v.set(i, v);
    update.weight.set(i, update.shrink * w - update.step_size * m / (std::sqrt(v) * update.v_scale + update.epsilon));
  }
}

}  // namespace heed::kernels
