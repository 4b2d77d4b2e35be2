// What the arithmetic runs on. These settings hold for the whole process: change them between operations.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace heed {

// The default is the number of processors that this process may use. Results do not depend on it.
int threads();
void set_threads(int count);

// The kernel sets that this processor can run, fastest first: some of "amx", "avx512", "avx-vnni", "avx2", "sse4",
// "neon-dot" and "neon", then "reference". The first is the default, unless the environment variable HEED_KERNELS names
// another.
std::vector<std::string> available_kernels();
std::string kernels_in_use();
void use_kernels(std::string_view name);

// Whether the kernels in use multiply bf16 in hardware. Otherwise they widen it first, which is slower than f32.
bool has_native_bf16();

struct MemoryUse {
  int64_t live_bytes = 0;       // in tensors
  int64_t peak_bytes = 0;       // the most that were live at once
  int64_t reserved_bytes = 0;   // taken from the system
  int64_t system_requests = 0;  // stops growing once training is steady
};
MemoryUse memory_use();

}  // namespace heed
