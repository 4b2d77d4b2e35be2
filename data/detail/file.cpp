#include <heed/autograd/error.h>
#include <heed/data/detail/file.h>
#include <heed/data/text.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <memory>

namespace heed::data::detail {
namespace {

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};

}  // namespace

void check_size(uint64_t bytes, std::string_view source) {
  if (bytes > kMaxTextBytes) {
    fail("{} is larger than {} MiB, the most that heed reads; use a part of it", source, kMaxTextBytes >> 20);
  }
}

std::string read_file(const std::string& path) {
  std::error_code error;
  if (std::filesystem::is_directory(path, error)) fail("{} is a folder, not a file; name a file inside it", path);
  const std::unique_ptr<std::FILE, CloseFile> file(std::fopen(path.c_str(), "rb"));
  if (!file && errno == ENOENT) fail("{}: no such file; check the name and the folder", path);
  if (!file) fail("cannot read {}: {}", path, std::strerror(errno));

  std::string bytes;
  if (const uintmax_t size = std::filesystem::file_size(path, error); !error) {  // a pipe has no size
    check_size(size, path);
    bytes.reserve(size);
  }
  std::string block(1 << 16, '\0');
  while (!std::feof(file.get())) {
    const size_t count = std::fread(block.data(), 1, block.size(), file.get());
    if (std::ferror(file.get())) fail("cannot read {}: {}", path, std::strerror(errno));
    check_size(bytes.size() + count, path);
    bytes.append(block, 0, count);
  }
  return bytes;
}

}  // namespace heed::data::detail
