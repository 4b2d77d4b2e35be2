#pragma once

#include <heed/apps/train/data_task.h>
#include <heed/autograd/error.h>

#include <doctest/doctest.h>

#include <cstdlib>
#include <fstream>
#include <functional>
#include <sstream>

namespace heed::train::testing {

namespace fs = std::filesystem;

class Scratch {
 public:
  Scratch() {
    std::string name = (fs::temp_directory_path() / "heed-train-XXXXXX").string();
    REQUIRE(mkdtemp(name.data()) != nullptr);
    path_ = name;
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  fs::path operator/(const std::string& name) const { return path_ / name; }

 private:
  fs::path path_;
};

inline std::string read_file(const fs::path& file) {
  std::ostringstream contents;
  contents << std::ifstream(file, std::ios::binary).rdbuf();
  return contents.str();
}

inline std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

#define CHECK_FAILS(action, part)                                                \
  do {                                                                           \
    const std::string message = heed::train::testing::error_of([&] { action; }); \
    CHECK_MESSAGE(message.find(part) != std::string::npos, message);             \
  } while (false)

struct StopAfter : Observer {
  explicit StopAfter(int64_t steps) : last(steps) {}
  void stepped(const Progress& progress) override { step = progress.step; }
  bool wants_to_stop() override { return step >= last; }

  int64_t last, step = 0;
};

}  // namespace heed::train::testing
