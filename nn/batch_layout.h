#pragma once

#include <heed/autograd/sequences.h>
#include <heed/autograd/tensor.h>

namespace heed::nn {

// The sequences of ids [batch, time] or [time], and of vectors [batch, time, width] or [time, width], once they are
// reshaped to packed rows.
Sequences sequences_of_ids(const Tensor& ids);
Sequences sequences_of_vectors(const Tensor& x);

// Of each sequence: [tokens, width] to [sequences, width].
Tensor first_rows(const Tensor& x, const Sequences& sequences);

}  // namespace heed::nn
