// Linear support vector machines, one for each column of the targets. Each has the w that minimises
//
//   sum over the rows i of  cost_i * max(0, 1 - y_i w.x_i)^2  +  |w|^2 / 2.
//
// That w is a weighted sum of the rows, X^T a, so only products with X X^T are needed.
#pragma once

#include <heed/autograd/tensor.h>

#include <functional>

namespace heed::train {

struct SvmFit {
  Tensor row_weights;  // a: [rows, columns]
  Tensor scores;       // X w: [rows, columns]
};

// With no margin, every row's (w.x - y)^2 counts, for any y: that is ridge regression.
enum class Margin { one, none };

// `gram` multiplies by X X^T. `targets` are 1 or -1, and `costs` are [rows, 1]. A row that costs 0 is only scored.
SvmFit fit_svms(const std::function<Tensor(const Tensor&)>& gram, const Tensor& targets, const Tensor& costs,
                Margin margin = Margin::one);

}  // namespace heed::train
