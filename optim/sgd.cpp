#include <heed/autograd/error.h>
#include <heed/autograd/ops.h>
#include <heed/optim/sgd.h>

namespace heed::optim {

Sgd::Sgd(const ParameterGroups& groups, const SgdOptions& options)
    : Optimizer(groups, options.rate, std::vector<std::string>(options.momentum == 0 ? 0 : 1, "velocity")),
      momentum_(options.momentum) {
  if (!(momentum_ >= 0 && momentum_ < 1)) fail("SGD: expected a momentum from 0 to below 1, got {}", momentum_);
}

void Sgd::apply(const Update& update) const {
  const Tensor& w = update.weight;
  Tensor direction = update.gradient * update.gradient_scale + update.weight_decay * w;
  if (momentum_ != 0) {
    const Tensor& velocity = update.moments[0];
    velocity.assign(momentum_ * velocity + direction);
    direction = velocity;
  }
  w.assign(w - update.rate * direction);
}

}  // namespace heed::optim
