#pragma once

#include <heed/autograd/ops/activations.h>
#include <heed/nn/lora.h>

namespace heed::nn {

struct LinearOptions {
  bool bias = true;
  Activation activation = Activation::none;
  double init_std = 0.02;
  bool feeds_product = false;  // y only goes into another matrix product, so it needs no more digits than that reads
};

// y = activation(x W^T + b): [..., in] to [..., out].
class Linear : public Module<Linear> {
 public:
  Linear(const Builder& at, int64_t in, int64_t out, const LinearOptions& options = {});
  Tensor forward(const Tensor& x) const;

  const Tensor& weight() const { return weight_; }  // [out, in]
  const Tensor& bias() const { return bias_; }      // [out]

 private:
  Tensor weight_, bias_;
  std::optional<Adapter> adapter_;
  Activation activation_;
  bool feeds_product_;
};

}  // namespace heed::nn
