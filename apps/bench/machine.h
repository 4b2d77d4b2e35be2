// What a measurement must say about the machine that it was taken on.
#pragma once

#include <cstdint>
#include <string>

namespace heed::bench {

// "unknown" where the system does not tell.
std::string processor_name();

// The most memory that this process has held at once, libraries and all.
int64_t peak_resident_bytes();

}  // namespace heed::bench
