#pragma once

#include <heed/autograd/sequences.h>
#include <heed/autograd/tensor.h>

namespace heed::nn {

// A packed batch of texts.
struct Tokens {
  Tensor ids;  // [tokens]
  Sequences sequences;
  Tensor segments = {};  // [tokens]: 0 in the first text of a pair, 1 in the second. No tensor means all 0
};

// Ids [batch, time], or [time].
Tokens tokens_of(const Tensor& ids);

// Of each sequence: [tokens, width] to [sequences, width].
Tensor first_rows(const Tensor& x, const Sequences& sequences);

}  // namespace heed::nn
