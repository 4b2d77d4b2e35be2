#include <heed/autograd/detail/narrow.h>
#include <heed/autograd/ops.h>
#include <heed/nn/lora.h>

#include <cmath>

namespace heed::nn {

// B starts at zero, so the model starts as it was. A does not, or neither would ever get a gradient.
Adapter::Adapter(const Builder& at, int64_t in, int64_t out, const LoraOptions& options)
    : Module(at),
      factors_{at.parameter("a", {options.rank, in}, {.std = 1 / std::sqrt(3.0 * in)}),
               at.parameter("b", {out, options.rank}, {.mean = 0}), options.alpha / options.rank} {}

Tensor Adapter::forward(const Tensor& x) const {
  const Tensor narrow = matmul(x, transpose(factors_.a));  // [..., rank]
  return matmul(narrow, transpose(factors_.b)) * factors_.scale;
}

Tensor merged(const Tensor& weight, const kernel::Adapter& adapter) {
  const NoGrad no_grad;
  const UsePrecision exact(Precision::f32);
  return matmul(adapter.b * adapter.scale, adapter.a) + heed::detail::stored_form(weight);
}

}  // namespace heed::nn
