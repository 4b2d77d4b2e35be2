// Trades time for memory: a function keeps only its inputs, and runs again when the backward pass reaches it.
#pragma once

#include <heed/autograd/record.h>

namespace heed {

inline constexpr Op kRecomputed{"recomputed", "y = f(x)", "f runs again, and then backward"};

// function(inputs), with the same gradients and the same dropout. Beside its inputs, it may use variables and
// constants, but nothing else that has a history. An input may be no tensor.
Tensor recomputed(std::function<Tensor(const std::vector<Tensor>&)> function, const std::vector<Tensor>& inputs);

}  // namespace heed
