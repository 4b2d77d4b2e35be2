#pragma once

#include <heed/autograd/error.h>
#include <heed/autograd/print.h>
#include <heed/autograd/sequences.h>

namespace heed::nn::detail {

// The sequences of vectors [batch, time, width] or [time, width], once they are reshaped to packed rows.
inline Sequences sequences_of_vectors(const Tensor& x) {
  if (x.rank() != 2 && x.rank() != 3)
    fail("expected [batch, time, width] or [time, width], got {}", to_string(x.shape()));
  return Sequences::uniform(x.rank() == 3 ? x.shape(0) : 1, x.shape(-2));
}

}  // namespace heed::nn::detail
