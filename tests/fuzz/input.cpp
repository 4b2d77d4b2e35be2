#include "input.h"

#include <unistd.h>

#include <cstdlib>
#include <fstream>

namespace heed::fuzz {

Sections split_sections(std::string_view input) {
  constexpr std::string_view kMark = "\n=== ";
  Sections sections;
  for (std::string name;;) {
    const size_t end = input.find(kMark);
    sections[name] = input.substr(0, end);
    if (end == input.npos) return sections;
    input.remove_prefix(end + kMark.size());
    name = input.substr(0, input.find('\n'));
    input.remove_prefix(std::min(name.size() + 1, input.size()));
  }
}

const std::filesystem::path& fresh_folder() {
  struct Folder {
    std::filesystem::path path = std::filesystem::temp_directory_path() / fmt::format("heed-fuzz-{}", getpid());
    ~Folder() {
      std::error_code ignored;
      std::filesystem::remove_all(path, ignored);
    }
  };
  static const Folder folder;
  std::filesystem::create_directory(folder.path);
  for (const auto& entry : std::filesystem::directory_iterator(folder.path)) std::filesystem::remove_all(entry);
  return folder.path;
}

std::string write_file(const std::filesystem::path& file, std::string_view bytes) {
  expect(!(std::ofstream(file, std::ios::binary) << bytes << std::flush).fail(), "the temporary folder takes a file");
  return file.string();
}

const std::filesystem::path& folder_of(const Sections& sections, std::span<const std::string_view> names) {
  const std::filesystem::path& folder = fresh_folder();
  for (const std::string_view name : names) {
    const auto section = sections.find(std::string(name));
    if (section == sections.end()) continue;
    std::filesystem::create_directory((folder / name).parent_path());
    write_file(folder / name, section->second);
  }
  return folder;
}

void may_refuse(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    expect(*error.what() != '\0', "a refusal gives its reason");
  }
}

void must_accept(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    expect(false, fmt::format("this is not refused, but: {}", error.what()));
  }
}

void expect(bool holds, std::string_view what) {
  if (holds) return;
  fmt::print(stderr, "Expected that {}\n", what);
  std::abort();
}

}  // namespace heed::fuzz
