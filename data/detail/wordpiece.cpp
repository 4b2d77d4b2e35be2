#include <heed/data/detail/unicode.h>
#include <heed/data/detail/wordpiece.h>
#include <heed/data/text.h>

#include <algorithm>
#include <array>

namespace heed::data::detail {
namespace {

uint64_t edge_of(int32_t node, char byte) {
  return static_cast<uint64_t>(node) << 8 | static_cast<unsigned char>(byte);
}

}  // namespace

void BertPreTokenizer::split(std::string_view text, const Visit& visit) const {
  size_t start = 0;  // of the word being read
  for_each_character(text, [&](const Character& character) {
    const bool punctuation = is_punctuation(character.code);
    if (!punctuation && class_of(character.code) != CharacterClass::space) return;
    const size_t at = character.bytes.data() - text.data();
    if (at > start) visit(text.substr(start, at - start));
    if (punctuation) visit(character.bytes);
    start = at + character.bytes.size();
  });
  if (start < text.size()) visit(text.substr(start));
}

WordPiece::WordPiece(std::span<const Token> vocabulary, int32_t unknown_id, int64_t longest_word)
    : unknown_id_(unknown_id), longest_word_(longest_word) {
  for (int32_t id = 0; id < std::ssize(vocabulary); ++id) {
    std::string_view piece = vocabulary[id].spelling;
    const bool continues = piece.starts_with(kContinuation);
    if (continues) piece.remove_prefix(kContinuation.size());
    insert(continues ? kInsideWord : kWordStart, piece, id);
    widths_.push_back(count_characters(piece));
  }
}

void WordPiece::insert(int32_t root, std::string_view piece, int32_t id) {
  int32_t node = root;
  for (const char byte : piece) {
    const auto [child, is_new] = children_.try_emplace(edge_of(node, byte), static_cast<int32_t>(piece_at_.size()));
    if (is_new) piece_at_.push_back(kNone);
    node = child->second;
  }
  piece_at_[node] = id;
}

int32_t WordPiece::take_longest(int32_t root, std::string_view& word) const {
  int32_t longest = kNone;
  size_t length = 0;
  int32_t node = root;
  for (size_t at = 0; at < word.size(); ++at) {
    const auto child = children_.find(edge_of(node, word[at]));
    if (child == children_.end()) break;
    node = child->second;
    if (piece_at_[node] == kNone) continue;
    longest = piece_at_[node];
    length = at + 1;
  }
  word.remove_prefix(length);
  return longest;
}

void WordPiece::encode(std::string_view word, std::vector<int32_t>& ids) const {
  if (count_characters(word) > longest_word_) return ids.push_back(unknown_id_);
  const size_t before = ids.size();
  for (int32_t root = kWordStart; !word.empty(); root = kInsideWord) {
    const int32_t id = take_longest(root, word);
    if (id == kNone) {
      ids.resize(before);
      return ids.push_back(unknown_id_);
    }
    ids.push_back(id);
  }
}

bool WordPiece::covers(std::string_view word) const {
  std::vector<int32_t> ids;
  encode(word, ids);
  return ids != std::vector{unknown_id_};
}

std::string decode_word_piece(std::string_view token, bool first, bool clean_up) {
  constexpr std::array<std::string_view, 9> kAttached = {".", ",", "!", "?", "n't", "'m", "'s", "'ve", "'re"};
  if (first) return std::string(token);
  if (token.starts_with(kContinuation)) return std::string(token.substr(kContinuation.size()));
  const bool attached = clean_up && std::any_of(kAttached.begin(), kAttached.end(),
                                                [&](std::string_view start) { return token.starts_with(start); });
  return (attached ? "" : " ") + std::string(token);
}

}  // namespace heed::data::detail
