#pragma once

#include <heed/autograd/tensor.h>

namespace heed {

Tensor relu(const Tensor& x);
Tensor gelu(const Tensor& x);       // exact, as in BERT
Tensor gelu_tanh(const Tensor& x);  // approximated, as in GPT-2
Tensor silu(const Tensor& x);
Tensor tanh(const Tensor& x);
Tensor sigmoid(const Tensor& x);

enum class Activation { none, relu, gelu, gelu_tanh, silu, tanh };

Tensor activate(const Tensor& x, Activation activation);

}  // namespace heed
