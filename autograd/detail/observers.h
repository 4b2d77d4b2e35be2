// The engine's side of the hooks.
#pragma once

#include <heed/autograd/hooks.h>
#include <heed/autograd/scopes.h>

namespace heed::detail {

Tensor run_forward_hooks(const Op& op, Tensor output, std::span<const Tensor> inputs);
bool has_backward_hooks();
void run_backward_hooks(const BackwardStep& step);

// Hides this block's operations from the hooks.
struct Unobserved : Scope<bool> {
  Unobserved();
};

const Sequences* packed_rows();  // of the innermost PackedRows; null if there is none

}  // namespace heed::detail
