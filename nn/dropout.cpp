#include <heed/autograd/error.h>
#include <heed/autograd/ops.h>
#include <heed/nn/dropout.h>

namespace heed::nn {

Dropout::Dropout(const Builder& at, double rate) : Module(at), rate_(rate) {
  if (!(rate >= 0 && rate < 1)) fail("expected a dropout rate from 0 to below 1, got {}", rate);
}

Tensor Dropout::forward(const Tensor& x) const { return dropout(x, rate()); }

}  // namespace heed::nn
