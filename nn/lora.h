// From "LoRA: Low-Rank Adaptation of Large Language Models".
#pragma once

#include <heed/autograd/fused.h>
#include <heed/nn/module.h>

namespace heed::nn {

// Learns a change to a frozen weight W [out, in] as the product of two thin matrices, A [rank, in] and B [out, rank].
// At a rank of 16 they hold a few numbers in a hundred, and only those need gradients and an optimizer's moments.
class Adapter : public Module<Adapter> {
 public:
  Adapter(const Builder& at, int64_t in, int64_t out, const LoraOptions& options);
  Tensor forward(const Tensor& x) const;  // what it adds to x W^T

  const kernel::Adapter& factors() const { return factors_; }

 private:
  kernel::Adapter factors_;
};

// W + scale B A: the one matrix that does what the weight and its adapter do together.
Tensor merged(const Tensor& weight, const kernel::Adapter& adapter);

}  // namespace heed::nn
