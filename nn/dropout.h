#pragma once

#include <heed/nn/module.h>

namespace heed::nn {

// In training, zeroes a random share of its input, so that the model cannot lean on any one number.
class Dropout : public Module<Dropout> {
 public:
  Dropout(const Builder& at, double rate);
  Tensor forward(const Tensor& x) const;

  double rate() const { return training() ? rate_ : 0; }  // the rate in effect

 private:
  double rate_;
};

}  // namespace heed::nn
