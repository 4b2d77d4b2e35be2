// A tokenizer in the stages of a tokenizer.json:
//   text -> added tokens -> normalizer -> pre-tokenizer -> model -> ids,  and ids -> decoder -> text.
#pragma once

#include <heed/data/detail/added_tokens.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace heed::data::detail {

using Normalizer = std::function<std::string(std::string_view text)>;

// Cuts text into words. No token spans two words.
class PreTokenizer {
 public:
  using Visit = std::function<void(std::string_view word)>;

  virtual ~PreTokenizer() = default;
  // Each word is a view of `text`.
  virtual void split(std::string_view text, const Visit& visit) const = 0;
  // The word in the alphabet of the model's vocabulary.
  virtual std::string spell(std::string_view word) const = 0;
};

// Cuts a word into tokens.
class Model {
 public:
  virtual ~Model() = default;
  // Appends to `ids`.
  virtual void encode(std::string_view word, std::vector<int32_t>& ids) const = 0;
  // Whether the word encodes with nothing lost.
  virtual bool covers(std::string_view word) const = 0;
};

// The bytes of text that a token stands for.
using Decoder = std::function<std::string(std::string_view token)>;

struct Token {
  std::string spelling;
  bool special = false;
};

struct Pipeline {
  AddedTokens raw_added_tokens;                 // found before the normalizer runs
  Normalizer normalizer;                        // may be absent
  AddedTokens normalized_added_tokens;          // found after it
  std::unique_ptr<PreTokenizer> pre_tokenizer;  // if absent, the text is one word
  std::unique_ptr<Model> model;
  Decoder decoder;

  std::vector<Token> tokens;  // by id: the model's vocabulary, then the other added tokens
  std::optional<int32_t> begin_id;
  std::optional<int32_t> end_id;
  std::optional<int32_t> unknown_id;
  std::string json;  // the tokenizer.json that all this was built from

  const Token& token(int32_t id) const;
  std::string normalize(std::string_view text) const;
  std::vector<int32_t> encode(std::string_view text, bool parse_special_tokens) const;
  bool covers(std::string_view word) const;
};

}  // namespace heed::data::detail
