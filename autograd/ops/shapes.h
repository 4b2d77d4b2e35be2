#pragma once

#include <heed/autograd/tensor.h>

namespace heed {

// These are views: they share their values with x.
Tensor reshape(const Tensor& x, const Shape& shape);  // one size may be -1; copies if x is not contiguous
Tensor transpose(const Tensor& x, int64_t first_axis = -2, int64_t second_axis = -1);
Tensor permute(const Tensor& x, const std::vector<int64_t>& axes);
Tensor unsqueeze(const Tensor& x, int64_t axis);  // adds an axis of size 1
Tensor squeeze(const Tensor& x, int64_t axis);    // removes one
Tensor broadcast_to(const Tensor& x, const Shape& shape);

// These copy.
Tensor clone(const Tensor& x);
Tensor concat(const std::vector<Tensor>& parts, int64_t axis = 0);
Tensor stack(const std::vector<Tensor>& parts, int64_t axis = 0);  // along a new axis

}  // namespace heed
