#pragma once

#include <heed/autograd/ops.h>

namespace heed::nn::detail {

// [tokens, width] to [batch, heads, time, head size]
inline Tensor split_heads(const Tensor& x, const Sequences& sequences, int64_t heads) {
  const Shape shape{sequences.count(), sequences.longest(), heads, x.shape(-1) / heads};
  return transpose(reshape(pad(x, sequences), shape), 1, 2);
}

// [batch, heads, time, head size] to [tokens, width]
inline Tensor merge_heads(const Tensor& x, const Sequences& sequences) {
  return reshape(pack(transpose(x, 1, 2), sequences), {sequences.tokens(), x.shape(1) * x.shape(3)});
}

}  // namespace heed::nn::detail
