// Copies of contiguous tensors in fewer bits, for products to read. A copy stays with the storage until that is written
// to, so several products of one input share it, and so do all the tokens that a weight generates.
#pragma once

#include <heed/autograd/detail/tensor_data.h>
#include <heed/autograd/kernels/views.h>

namespace heed::detail {

Tensor narrowed(const Tensor& tensor);  // in bf16

// In i16, as B = rows(tensor), or as its transpose.
enum class Side { as_it_is, transposed };
Packed packed(const Tensor& tensor, Side side);

Packed pack(const kernels::Matrix& b, Precision precision);  // a copy that stays with nothing

// The form that quantized() has given a weight, if that is to be read now. Otherwise it has no memory.
Packed quantized_form(const Tensor& weight);
// In f32, but products and lookups read the bf16 values where they lie. It takes the memory of f32 only when something
// else reads it.
Tensor widened_later(const Tensor& narrow);
// Those bf16 values, while that has not happened; or else the tensor itself. Neither has a history.
Tensor stored_form(const Tensor& tensor);

void unpack_once(Storage& storage);

}  // namespace heed::detail
