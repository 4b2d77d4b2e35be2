// What a Profile needs of the engine.
#pragma once

#include <heed/autograd/scopes.h>

namespace heed::kernels {
class Kernels;
}

namespace heed::detail {

const kernels::Kernels*& active_kernels();  // the setting behind kernels::active()

// Says that this block's kernels serve a backward pass.
struct InBackward : Scope<bool> {
  InBackward();
};

}  // namespace heed::detail
