// What a Profile needs of the engine.
#pragma once

#include <heed/autograd/scopes.h>

namespace heed::kernels {
class Kernels;
}

namespace heed::detail {

void set_active_kernels(const kernels::Kernels& kernels);

// Says that this block's kernels serve a backward pass.
struct InBackward : Scope<bool> {
  InBackward();
};

}  // namespace heed::detail
