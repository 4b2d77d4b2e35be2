// Memory for tensors. It is taken from the system in large segments and kept, so a steady training step asks for none.
#pragma once

#include <heed/autograd/runtime.h>

#include <cstddef>

namespace heed::kernels {

std::byte* allocate(int64_t size);  // aligned to 64 bytes
void release(std::byte* bytes) noexcept;
MemoryUse memory_use();
void return_free_memory();  // to the system

// Lets the system take back the pages that lie wholly within these bytes, which nobody reads any more.
void discard_pages(std::byte* bytes, int64_t size) noexcept;

// This thread's working memory. Its next call may return the same.
float* scratch(int64_t floats);

}  // namespace heed::kernels
