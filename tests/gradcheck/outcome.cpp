#include "outcome.h"

#include <heed/autograd/backward.h>
#include <heed/autograd/detail/tensor_data.h>
#include <heed/autograd/ops.h>
#include <heed/autograd/quantize.h>
#include <heed/autograd/runtime.h>

#include <cmath>
#include <limits>

namespace heed::gradcheck {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// These are plain loops, so that a fault in a kernel cannot reach the yardstick.
double length(const Tensor& x) {
  double squares = 0;
  for (const double value : x.to_vector<double>()) squares += std::isinf(value) ? 0 : value * value;
  return std::sqrt(squares);
}

double relative_distance(const Tensor& ours, const Tensor& theirs, double floor) {
  if (!ours || ours.shape() != theirs.shape()) return kInfinity;
  const std::vector<double> a = ours.to_vector<double>(), b = theirs.to_vector<double>();
  double squares = 0;
  for (size_t i = 0; i < a.size(); ++i) squares += a[i] == b[i] ? 0 : (a[i] - b[i]) * (a[i] - b[i]);
  if (std::isnan(squares)) return kInfinity;
  return squares == 0 ? 0 : std::sqrt(squares) / (length(theirs) + floor);
}

}  // namespace

Outcome run_case(const Case& c, DType dtype) {
  CaseInputs inputs(dtype);
  const Tensor output = c.run(inputs);
  if (output.requires_grad()) backward(output, cast(normal(output.shape(), RandomKey(kDefaultSeed)), output.dtype()));

  Outcome outcome{output.detach(), {}};
  for (const auto& [name, x] : inputs.variables()) {
    outcome.gradients.push_back({name, x.grad() ? x.grad() : zeros(x.shape(), dtype)});
  }
  return outcome;
}

Tensor run_with_quantized_weights(const Case& c) {
  const NoGrad no_grad;
  CaseInputs inputs(DType::f32);
  c.run(inputs);  // makes the variables
  for (const auto& [name, x] : inputs.variables()) {
    if (name.ends_with("weight") && x.rank() == 2) detail::TensorData::of(x) = detail::TensorData::of(quantized(x));
  }
  return c.run(inputs);
}

Outcome run_oracle(const Case& c) {
  const UseKernels kernels("reference");
  const UseMode mode(Mode::composed);
  const UsePrecision precision(Precision::f32);
  return run_case(c, DType::f64);
}

Difference difference(const Outcome& ours, const Outcome& theirs) {
  double all_gradients = 0;
  for (const NamedTensor& gradient : theirs.gradients)
    all_gradients = std::hypot(all_gradients, length(gradient.tensor));

  Difference worst{relative_distance(ours.output, theirs.output, 0), "the output"};
  for (const auto& [name, gradient] : theirs.gradients) {
    const double error = relative_distance(find_tensor(ours.gradients, name), gradient, all_gradients / 100);
    if (error > worst.error) worst = {error, "the gradient of " + name};
  }
  return worst;
}

UseKernels::UseKernels(std::string_view name) : outer_(kernels_in_use()) { use_kernels(name); }

UseKernels::~UseKernels() { use_kernels(outer_); }

}  // namespace heed::gradcheck
