#pragma once

#include <heed/autograd/error.h>
#include <heed/data/text.h>
#include <heed/data/tokenizer.h>

#include <doctest/doctest.h>

#include <filesystem>
#include <fstream>
#include <random>
#include <string>
#include <string_view>

// Checks that the expression throws heed::Error with `part` in its message.
#define CHECK_FAILS(expression, part) CHECK_THROWS_WITH_AS(expression, doctest::Contains(part), heed::Error)

inline std::string fixture(const std::string& name) { return HEED_TESTS_DIR "/data/fixtures/" + name; }

// Large enough for every merge that sample.txt has.
inline heed::data::Tokenizer sample_tokenizer(heed::data::TokenizerMethod method, heed::data::TokenizerFamily family) {
  const int64_t sentinels = family == heed::data::TokenizerFamily::t5 ? 20 : 0;
  return heed::data::Tokenizer::train(heed::data::read_text(fixture("sample.txt")),
                                      {.method = method, .family = family, .sentinels = sentinels});
}

// For each token: id, segment, begin, end, word.
template <typename Json>
Json describe(const heed::data::Encoding& input) {
  Json rows = Json::array();
  for (size_t i = 0; i < input.ids.size(); ++i) {
    rows.push_back(
        {input.ids[i], input.segments.at(i), input.offsets.at(i).begin, input.offsets.at(i).end, input.words.at(i)});
  }
  return rows;
}

// A new folder that lasts as long as this object.
class ScratchFolder {
 public:
  ScratchFolder() { std::filesystem::create_directory(path_); }
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  std::string path() const { return path_.string(); }

  // Returns the file's path.
  std::string write(std::string_view name, std::string_view bytes) const {
    std::ofstream(path_ / name, std::ios::binary) << bytes;
    return (path_ / name).string();
  }

 private:
  std::filesystem::path path_ = std::filesystem::temp_directory_path() / fmt::format("heed-{}", std::random_device()());
};
