// BERT's view of text: words without their spaces, each cut into the longest pieces that the vocabulary has.
// "unhappily" might become  un ##happi ##ly.
#pragma once

#include <heed/data/detail/pipeline.h>

#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace heed::data::detail {

// Marks a piece that continues a word.
inline constexpr std::string_view kContinuation = "##";
// In characters. A longer word is unknown to a tokenizer that heed trains.
inline constexpr int64_t kLongestWord = 100;

// White space separates words, and each punctuation mark is a word.
class BertPreTokenizer final : public PreTokenizer {
 public:
  void split(std::string_view text, const Visit& visit) const override;
};

class WordPiece final : public Model {
 public:
  WordPiece(std::span<const Token> vocabulary, int32_t unknown_id, int64_t longest_word);

  // A word that is too long, or has a part that no piece matches, is one unknown token.
  void encode(std::string_view word, std::vector<int32_t>& ids) const override;
  bool covers(std::string_view word) const override;
  int64_t width(int32_t id) const override { return widths_[id]; }

 private:
  // The pieces form two trees of bytes. These are the roots.
  static constexpr int32_t kWordStart = 0;
  static constexpr int32_t kInsideWord = 1;
  static constexpr int32_t kNone = -1;

  void insert(int32_t root, std::string_view piece, int32_t id);
  // Removes the longest piece from the front of `word`, and returns its id or kNone.
  int32_t take_longest(int32_t root, std::string_view& word) const;

  std::unordered_map<uint64_t, int32_t> children_;  // by node and byte
  std::vector<int32_t> piece_at_{kNone, kNone};     // by node: the id of the piece that ends there
  std::vector<int64_t> widths_;                     // by id
  int32_t unknown_id_;
  int64_t longest_word_;
};

// A space goes before each word but the first. `clean_up` leaves it out before . , ! ? and English contractions.
std::string decode_word_piece(std::string_view token, bool first, bool clean_up);

}  // namespace heed::data::detail
