// A tokenizer turns text into the ids that a model reads, and ids back into text.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace heed::data {
namespace detail {
struct Pipeline;
}

struct EncodeOptions {
  // Whether "<|endoftext|>" in the text means that token, as in a prompt, or is plain text, as in a training file.
  bool parse_special_tokens = false;
};

struct DecodeOptions {
  bool skip_special_tokens = false;
};

// The contents of the two files in which a Hugging Face folder keeps its tokenizer.
struct TokenizerFiles {
  static constexpr std::string_view kTokenizerName = "tokenizer.json";
  static constexpr std::string_view kConfigName = "tokenizer_config.json";

  std::string tokenizer;
  std::string config = {};  // may be empty
};

// Immutable, cheap to copy, and safe to share between threads. All text is UTF-8, as read_text gives it.
class Tokenizer {
 public:
  // One token for each character of `text`, then "<unk>" and "<|endoftext|>".
  static Tokenizer train_characters(std::string_view text);
  // Byte-level BPE: the 256 bytes, the merges learned from `text`, then "<|endoftext|>". The result has fewer than
  // `size` tokens when no pair of tokens is left that occurs twice.
  static Tokenizer train_bpe(std::string_view text, int64_t size);

  // Both refuse by name any part that heed does not implement. `source` says in errors where the files came from.
  static Tokenizer load(const std::string& folder);
  static Tokenizer from_files(const TokenizerFiles& files, const std::string& source);
  TokenizerFiles to_files(int64_t model_max_length) const;

  std::vector<int32_t> encode(std::string_view text, const EncodeOptions& options = {}) const;
  // Bytes that form no character become U+FFFD.
  std::string decode(std::span<const int32_t> ids, const DecodeOptions& options = {}) const;
  // The characters of `text` that have no token, each once, in order of appearance.
  std::vector<std::string> unknown_characters(std::string_view text) const;

  int64_t size() const;
  std::optional<int32_t> end_id() const;
  std::optional<int32_t> unknown_id() const;
  // As the vocabulary spells it: "Ġthe".
  const std::string& token(int32_t id) const;
  // For people: " the". Control characters and parts of a character are escaped: "\n", "\xE1\xBB".
  std::string readable_token(int32_t id) const;

 private:
  friend class StreamDecoder;
  explicit Tokenizer(std::shared_ptr<const detail::Pipeline> pipeline);

  std::shared_ptr<const detail::Pipeline> pipeline_;
};

// Decodes ids as they are generated. A token may end inside a character: that part waits for the token that completes
// it, and nothing else waits. The pieces, joined, equal Tokenizer::decode of all the ids.
class StreamDecoder {
 public:
  explicit StreamDecoder(Tokenizer tokenizer, const DecodeOptions& options = {});

  // The whole characters that `id` completes; possibly none.
  std::string push(int32_t id);
  // U+FFFD if the last character was left unfinished, else nothing.
  std::string finish();

 private:
  Tokenizer tokenizer_;
  DecodeOptions options_;
  std::string unfinished_;
};

}  // namespace heed::data
