#pragma once

#include <heed/autograd/kernels/kernels.h>

#include <vector>

namespace heed::kernels {

// One set for each instruction set that this processor has, widest first.
std::vector<const Kernels*> tuned_kernels();

}  // namespace heed::kernels
