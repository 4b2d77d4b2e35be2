#include <heed/autograd/error.h>
#include <heed/autograd/io/files.h>

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <memory>
#include <system_error>
#include <utility>

namespace heed {
namespace {

struct Close {
  void operator()(std::FILE* stream) const { std::fclose(stream); }
};
using Stream = std::unique_ptr<std::FILE, Close>;

std::string last_error() { return std::generic_category().message(errno); }

// Makes a rename outlast a power cut. Some file systems cannot, and the file is whole either way.
void flush_folder(const std::filesystem::path& folder) {
  const int descriptor = open(folder.empty() ? "." : folder.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return;
  fsync(descriptor);
  close(descriptor);
}

}  // namespace

void read_blocks(const std::filesystem::path& file, const std::function<bool(std::string_view, bool)>& take) {
  if (std::error_code error; std::filesystem::is_directory(file, error)) {
    fail("{} is a folder, not a file; name a file inside it", file.string());
  }
  const Stream stream(std::fopen(file.c_str(), "rb"));
  if (!stream && errno == ENOENT) fail("{}: no such file; check the name and the folder", file.string());
  if (!stream) fail("cannot read {}: {}", file.string(), last_error());

  std::string buffer(1 << 16, '\0');
  for (bool first = true;; first = false) {
    const std::string_view block(buffer.data(), std::fread(buffer.data(), 1, buffer.size(), stream.get()));
    if (std::ferror(stream.get())) fail("cannot read {}: {}", file.string(), last_error());
    if (first && block.starts_with("version https://git-lfs"))
      fail("{} is only a Git LFS pointer to the real file; run `git lfs pull` in its repository", file.string());
    const bool last = std::feof(stream.get()) != 0;
    if (!take(block, last) || last) return;
  }
}

std::string read_file(const std::filesystem::path& file, int64_t max_bytes) {
  const auto check_size = [&](uintmax_t bytes) {
    if (std::cmp_less_equal(bytes, max_bytes)) return;
    fail("{} is larger than {:g} MiB, the most that heed reads; use a part of it", file.string(),
         static_cast<double>(max_bytes) / (1 << 20));
  };
  std::string contents;
  std::error_code error;
  if (const uintmax_t size = std::filesystem::file_size(file, error); !error) {  // a pipe has no size
    check_size(size);
    contents.reserve(size);
  }
  read_blocks(file, [&](std::string_view block, bool) {
    check_size(contents.size() + block.size());
    contents += block;
    return true;
  });
  return contents;
}

void replace_file(const std::filesystem::path& file, std::string_view contents) {
  replace_file_in_pieces(file, [&](const AppendBytes& append) { append(contents); });
}

void replace_file_in_pieces(const std::filesystem::path& file, const std::function<void(const AppendBytes&)>& write) {
  // One fixed name, so that the next save clears away what a killed one left.
  const std::string partial = file.string() + ".partial";
  const Stream stream(std::fopen(partial.c_str(), "wb"));
  if (!stream) fail("cannot write {}: {}", file.string(), last_error());
  const auto check = [&](bool has_worked) {
    if (!has_worked) fail("cannot write {}: {}. What it held before is untouched", file.string(), last_error());
  };
  try {
    write([&](std::string_view piece) {
      check(piece.empty() || std::fwrite(piece.data(), 1, piece.size(), stream.get()) == piece.size());
    });
    check(std::fflush(stream.get()) == 0 && fsync(fileno(stream.get())) == 0 &&
          std::rename(partial.c_str(), file.c_str()) == 0);
  } catch (...) {
    std::remove(partial.c_str());
    throw;
  }
  flush_folder(file.parent_path());
}

}  // namespace heed
