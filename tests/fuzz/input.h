// How a fuzzer's bytes become files, and how a target judges what comes of them.
#pragma once

#include <heed/autograd/error.h>

#include <filesystem>
#include <functional>
#include <map>
#include <span>
#include <string>

namespace heed::fuzz {

// A line "=== NAME" starts a section. What comes before the first has the name "".
using Sections = std::map<std::string, std::string>;
Sections split_sections(std::string_view input);

// This process's own folder, emptied.
const std::filesystem::path& fresh_folder();
std::string write_file(const std::filesystem::path& file, std::string_view bytes);  // returns its path
// Only these names become files, so no input chooses a path.
const std::filesystem::path& folder_of(const Sections& sections, std::span<const std::string_view> names);

// Goes on after a clean refusal, so that what follows is tried too.
void may_refuse(const std::function<void()>& action);
void must_accept(const std::function<void()>& action);
void expect(bool holds, std::string_view what);

}  // namespace heed::fuzz
