// A tokenizer in the stages of a tokenizer.json:
//   text -> added tokens -> normalizer -> pre-tokenizer -> model -> template -> ids,  and ids -> decoder -> text.
#pragma once

#include <heed/data/tokenizer.h>
#include <heed/data/tokenizers/added_tokens.h>
#include <heed/data/tokenizers/normalizers.h>
#include <heed/data/tokenizers/stored_files.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace heed::data {

// Cuts text into words. No token spans two words.
class PreTokenizer {
 public:
  using Visit = std::function<void(std::string_view word)>;

  virtual ~PreTokenizer() = default;
  // Each word is a view of `text`.
  virtual void split(std::string_view text, const Visit& visit) const = 0;
  // The word in the alphabet of the model's vocabulary.
  virtual std::string spell(std::string_view word) const { return std::string(word); }
  // Whether a character of that spelling stands for one byte of the word.
  virtual bool spells_bytes() const { return false; }
};

// A token, and how many characters of a word's spelling it stands for.
struct Piece {
  int32_t id = 0;
  int32_t characters = 0;
};

// Cuts a word into tokens.
class Model {
 public:
  virtual ~Model() = default;
  // Appends to `pieces`.
  virtual void encode(std::string_view word, std::vector<Piece>& pieces) const = 0;
};

// The bytes of text that a token stands for, which may depend on whether it is the first.
using Decoder = std::function<std::string(std::string_view token, bool first)>;

struct Token {
  std::string spelling;
  bool special = false;
};

// A special token, or else one of the two texts.
struct TemplatePart {
  std::optional<int32_t> id = {};
  int text = 0;
  int32_t segment = 0;
};
using Template = std::vector<TemplatePart>;

// Where a space is put before a text's first word, so that it is spelled like any other. `always` is after an added
// token too.
enum class PrefixSpace { never, at_start, always };

struct Stages {
  AddedTokens raw_added_tokens;  // found before the normalizers run
  std::vector<Normalizer> normalizers;
  AddedTokens normalized_added_tokens;  // found after them
  PrefixSpace prefix_space = PrefixSpace::never;
  std::unique_ptr<PreTokenizer> pre_tokenizer;  // if absent, the text is one word
  std::unique_ptr<Model> model;
  bool covers_everything = false;  // as byte-level BPE does
  Template single = {{.text = 0}};
  Template pair = {{.text = 0}, {.text = 1, .segment = 1}};
  bool model_reads_segments = false;
  bool trims_offsets = false;  // whether they leave out a token's spaces
  bool trimming_spares_prefix = false;
  Decoder decoder;
  bool strips_prefix_space = false;  // from decoded text
  bool cleans_up_spaces = false;     // there, before punctuation and English contractions

  std::vector<Token> tokens;  // by id: the model's vocabulary, then the other added tokens
  std::optional<int32_t> begin_id;
  std::optional<int32_t> end_id;
  std::optional<int32_t> unknown_id;
  std::optional<int32_t> named_unknown_id;  // byte-level BPE's configuration names one that is never given
  std::optional<int32_t> pad_id;
  std::optional<int32_t> cls_id;
  std::optional<int32_t> sep_id;
  std::optional<int32_t> mask_id;
  std::vector<int32_t> sentinel_ids;
  std::string chat_template;  // in Jinja; empty if it has none
  StoredFiles files;          // what all this was built from
  bool is_as_stored = true;   // whether their tokenizer.json can be saved as it is

  bool spells_bytes() const { return pre_tokenizer && pre_tokenizer->spells_bytes(); }
  const Token& token(int32_t id) const;
  std::string normalize(std::string_view text, Origins* origins = nullptr) const;
  std::vector<int32_t> encode(std::string_view text, bool parse_special_tokens) const;
  // Fills in the ids, the offsets and the words.
  Encoding encode_with_offsets(std::string_view text, bool parse_special_tokens) const;
  // Whether normalised text encodes with nothing lost.
  bool covers(std::string_view text) const;
};

}  // namespace heed::data
