#pragma once

#include <heed/autograd/io/files.h>
#include <heed/autograd/io/json.h>
#include <heed/data/tokenizer.h>

#include <fmt/format.h>

#include <array>
#include <map>
#include <string>
#include <string_view>

namespace heed::data {

inline constexpr std::string_view kModelConfigName = "config.json";
inline constexpr std::string_view kSpecialTokensName = "special_tokens_map.json";
inline constexpr std::string_view kAddedTokensName = "added_tokens.json";
inline constexpr std::string_view kChatTemplateName = "chat_template.jinja";
inline constexpr std::string_view kWordPiecesName = "vocab.txt";
inline constexpr std::string_view kByteTokensName = "vocab.json";
inline constexpr std::string_view kMergesName = "merges.txt";

// A folder may have any of these.
inline constexpr std::array kTokenizerFileNames = {kModelConfigName,   TokenizerFiles::kConfigName,
                                                   kSpecialTokensName, kAddedTokensName,
                                                   kChatTemplateName,  TokenizerFiles::kTokenizerName};
// These count only where there is no tokenizer.json.
inline constexpr std::array kOlderVocabularyNames = {kWordPiecesName, kByteTokensName, kMergesName};

// Of a file that holds a vocabulary. The others are settings. A token of BPE takes four values: its id, and its merge.
inline constexpr int64_t kMostVocabularyBytes = 128 << 20;
inline constexpr int64_t kMostVocabularyValues = 4'200'000;
inline constexpr size_t kMostAddedTokens = 50'000;

inline bool holds_vocabulary(std::string_view name) {
  return name == TokenizerFiles::kTokenizerName || name == kWordPiecesName || name == kByteTokensName ||
         name == kMergesName;
}

// The files of a folder that say something of its tokenizer.
struct StoredFiles {
  std::string source;                               // for messages
  std::map<std::string_view, std::string> by_name;  // the names are the constants above

  bool has(std::string_view name) const { return by_name.contains(name); }
  const std::string& contents(std::string_view name) const { return by_name.at(name); }
  std::string path(std::string_view name) const {
    return fmt::format("{}{}{}", source, source.ends_with('/') ? "" : "/", name);
  }
  void read(std::string_view name) {  // from the folder `source`, if it is there
    if (std::error_code error; !std::filesystem::exists(path(name), error)) return;
    by_name[name] = read_file(path(name), holds_vocabulary(name) ? kMostVocabularyBytes : kMostSettingsBytes);
  }
};

}  // namespace heed::data
