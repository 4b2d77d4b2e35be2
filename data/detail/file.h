#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace heed::data::detail {

// All the bytes of a file or a pipe. More than kMaxTextBytes is an error.
std::string read_file(const std::string& path);

// Refuses `bytes` of input from `source` if that is more than kMaxTextBytes.
void check_size(uint64_t bytes, std::string_view source);

}  // namespace heed::data::detail
