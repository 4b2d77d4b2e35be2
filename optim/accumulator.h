#pragma once

#include <heed/autograd/tensor.h>

namespace heed::optim {

// Takes a batch in parts, to save memory, and leaves the gradient that the whole batch would have given. Each part
// counts by its number of targets: a plain mean of the parts would favour the short ones.
class Accumulator {
 public:
  explicit Accumulator(int64_t total_targets);

  void backward(const Tensor& mean_loss, int64_t targets) { add(mean_loss, targets).backward(); }
  // For a caller who runs the backward pass itself: counts the part in, and gives its share of the batch's loss.
  Tensor add(const Tensor& mean_loss, int64_t targets);
  double loss() const { return loss_; }  // the whole batch's, once every part is in

 private:
  int64_t total_targets_;
  double loss_ = 0;
};

}  // namespace heed::optim
