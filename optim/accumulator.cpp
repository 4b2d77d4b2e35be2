#include <heed/autograd/error.h>
#include <heed/autograd/ops.h>
#include <heed/optim/accumulator.h>

namespace heed::optim {

Accumulator::Accumulator(int64_t total_targets) : total_targets_(total_targets) {
  if (total_targets < 1) fail("expected a batch with at least one target, got {}", total_targets);
}

Tensor Accumulator::add(const Tensor& mean_loss, int64_t targets) {
  Tensor share = mean_loss * (static_cast<double>(targets) / static_cast<double>(total_targets_));
  loss_ += share.item();
  return share;
}

}  // namespace heed::optim
