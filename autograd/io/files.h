// Whole files, read and written.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>

namespace heed {

// Reads a pipe too. More than `max_bytes` is an error: for a file before it is read, for a pipe on passing the limit.
std::string read_file(const std::filesystem::path& file, int64_t max_bytes = INT64_MAX);

// Replaces the file in one step: after a crash or a full disk it holds the old contents or the new, whole.
void replace_file(const std::filesystem::path& file, std::string_view contents);
// The same for contents that are too large to hold: `write` gives them a piece at a time.
using AppendBytes = std::function<void(std::string_view)>;
void replace_file_in_pieces(const std::filesystem::path& file, const std::function<void(const AppendBytes&)>& write);

// Reads a file or a pipe from its start, for as long as `take` returns true. The last block may be empty.
void read_blocks(const std::filesystem::path& file, const std::function<bool(std::string_view block, bool last)>& take);

}  // namespace heed
