// Memory for tensors. It is taken from the system in large segments and kept, so a steady training step asks for none.
#pragma once

#include <heed/autograd/runtime.h>

#include <cstddef>

namespace heed::kernels {

std::byte* allocate(int64_t size);  // aligned to 64 bytes
void release(std::byte* bytes) noexcept;
MemoryUse memory_use();

// This thread's working memory. Its next call may return the same.
float* scratch(int64_t floats);

}  // namespace heed::kernels
