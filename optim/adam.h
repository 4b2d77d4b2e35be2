#pragma once

#include <heed/optim/optimizer.h>

namespace heed::optim {

struct AdamOptions {
  double rate = 1e-3;
  double beta1 = 0.9;    // how slowly the mean of the gradient moves
  double beta2 = 0.999;  // and the mean of its square
  double epsilon = 1e-8;
};

// Steps each weight by its gradient's running mean over its running size. Weight decay joins the gradient.
class Adam : public Optimizer {
 public:
  explicit Adam(const ParameterGroups& groups, const AdamOptions& options = {}) : Adam(groups, options, false) {}
  explicit Adam(const NamedTensors& parameters, const AdamOptions& options = {})
      : Adam(ParameterGroups{{parameters}}, options) {}

 private:
  friend class AdamW;
  Adam(const ParameterGroups& groups, const AdamOptions& options, bool decoupled);
  void apply(const Update& update) const override;

  AdamOptions options_;
  bool decoupled_;
};

// Adam whose weight decay shrinks the weights directly, whatever the size of their gradients.
class AdamW : public Adam {
 public:
  explicit AdamW(const ParameterGroups& groups, const AdamOptions& options = {}) : Adam(groups, options, true) {}
};

}  // namespace heed::optim
