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
// In f32, but it takes that memory only when it is first read. So a model can be quantized a matrix at a time.
Tensor widened_later(const Tensor& narrow);

void unpack_once(Storage& storage);

}  // namespace heed::detail
