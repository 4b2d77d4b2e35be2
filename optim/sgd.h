#pragma once

#include <heed/optim/optimizer.h>

namespace heed::optim {

struct SgdOptions {
  double rate = 0.1;
  double momentum = 0;
};

// Steps each weight against its gradient. Weight decay joins the gradient.
class Sgd : public Optimizer {
 public:
  explicit Sgd(const ParameterGroups& groups, const SgdOptions& options = {});
  explicit Sgd(const NamedTensors& parameters, const SgdOptions& options = {})
      : Sgd(ParameterGroups{{parameters}}, options) {}

 private:
  void apply(const Update& update) const override;

  double momentum_;
};

}  // namespace heed::optim
