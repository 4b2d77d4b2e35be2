#pragma once

#include <heed/data/detail/hub/cache.h>
#include <heed/data/detail/hub/libraries.h>
#include <heed/data/hub.h>

namespace heed::data::detail {

// What the hub says of a file. `commit` and `checksum` are hexadecimal, so they are safe in a path.
struct RemoteFile {
  std::string commit;
  std::string checksum;  // SHA-256, or for a small file Git's SHA-1
  int64_t size = 0;      // 0 if the hub does not say
};

// A model's repository on the hub.
class Remote {
 public:
  // With `has_fallback`, a question is asked only once and briefly.
  Remote(ModelName name, const FetchOptions& options, bool has_fallback);

  // Nothing if the repository has no such file.
  std::optional<RemoteFile> describe(const std::string& revision, std::string_view file);
  // Goes on from what `part` holds, until it is the whole file and has the right checksum.
  void download(std::string_view file, const RemoteFile& expected, const std::filesystem::path& part) const;

 private:
  HttpRequest request_for(const std::string& revision, std::string_view file) const;
  Response follow(HttpRequest request) const;
  // Returns why it stopped short, or nothing.
  std::string download_rest(std::string_view file, const RemoteFile& expected, const std::filesystem::path& part) const;
  void pause(int failures, const std::string& reason) const;
  [[noreturn]] void refuse(const Response& response, std::string_view file) const;

  ModelName name_;
  const FetchOptions& options_;
  bool has_fallback_;
  bool has_answered_ = false;  // in a way that shows the repository to exist
  std::string endpoint_;
  std::string token_;
};

}  // namespace heed::data::detail
