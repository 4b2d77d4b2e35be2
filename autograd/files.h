// Whole files, read and written.
#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>

namespace heed {

std::string read_file(const std::filesystem::path& file);

// Replaces the file in one step: after a crash or a full disk it holds the old contents or the new, whole.
void replace_file(const std::filesystem::path& file, std::string_view contents);
void replace_file(const std::filesystem::path& file, std::span<const std::string_view> pieces);  // end to end

}  // namespace heed
