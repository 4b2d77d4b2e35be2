// Byte-pair encoding. A word starts as single characters; then, again and again, the neighbours that come first in the
// list of merges become one token, leftmost first. With no merges this is a character tokenizer.
#pragma once

#include <heed/data/tokenizers/pipeline.h>
#include <heed/data/tokenizers/trie.h>

#include <optional>
#include <span>
#include <vector>

namespace heed::data {

struct Merge {
  Pair pair;
  int32_t merged;
};

class Bpe final : public Model {
 public:
  // Without `unknown_id`, a character that has no token is left out. With `takes_whole_words`, a word that is a token
  // is that, whatever the merges would make of it.
  Bpe(std::span<const Token> vocabulary, std::vector<Merge> merges, std::optional<int32_t> unknown_id,
      bool takes_whole_words = false);

  void encode(std::string_view word, std::vector<Piece>& pieces) const override;

 private:
  static constexpr int32_t kNoId = -1;

  int32_t id_of(char32_t code) const { return code < character_ids_.size() ? character_ids_[code] : kNoId; }
  template <typename Visit>
  void for_each_id(std::string_view word, const Visit& visit) const;
  void encode_short(std::string_view word, std::vector<Piece>& pieces) const;
  void apply_merges(Symbols& symbols) const;

  std::vector<int32_t> character_ids_;  // by code point
  std::vector<Merge> merges_;           // by rank
  PairTable ranks_;                     // to a pair's rank and the id that it merges into
  Trie whole_words_;
  int32_t unknown_id_;
};

}  // namespace heed::data
