#include <heed/autograd/random.h>
#include <heed/autograd/utility.h>
#include <heed/data/text.h>
#include <heed/data/text/unicode.h>
#include <heed/data/tokenizers/byte_level.h>
#include <heed/data/tokenizers/trainers.h>
#include <heed/data/tokenizers/wordpiece.h>

#include <algorithm>
#include <optional>
#include <queue>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <utility>

namespace heed::data {
namespace {

// A longer word is counted in pieces, which bounds the length of a token.
constexpr size_t kMaxWordBytes = 256;
// Of the distinct words, only this much is learned from, the most frequent first. It bounds time and memory.
constexpr size_t kMaxLearnedBytes = 8 << 20;

struct Word {
  std::string_view bytes;
  int64_t count;
  uint64_t lot;  // orders equally frequent words, so that those kept come from all over the text
};

using WordCounts = std::unordered_map<std::string_view, int64_t>;

std::vector<Word> frequent_words(const WordCounts& counts) {
  std::vector<Word> words;
  words.reserve(counts.size());
  for (const auto& [bytes, count] : counts) words.push_back({bytes, count, (RandomKey(kDefaultSeed) / bytes).bits()});
  std::sort(words.begin(), words.end(), [](const Word& a, const Word& b) {
    return std::tie(b.count, a.lot, a.bytes) < std::tie(a.count, b.lot, b.bytes);
  });
  size_t kept = 0;
  for (size_t total = 0; kept < words.size() && total < kMaxLearnedBytes; ++kept) total += words[kept].bytes.size();
  words.resize(kept);
  return words;
}

// Knows how often and where each pair of neighbours occurs, so that a merge visits only the positions that it changes.
class PairCounts {
 public:
  // `spell` appends the ids that a word starts out as.
  PairCounts(const std::vector<Word>& words, const std::function<void(std::string_view, Symbols&)>& spell) {
    size_t positions = 1;
    for (const Word& word : words) positions += word.bytes.size() + 1;
    symbols_.reserve(positions);
    weights_.reserve(positions);
    symbols_.push_back(Symbols::kBoundary);
    for (const Word& word : words) {
      spell(word.bytes, symbols_);
      symbols_.push_back(Symbols::kBoundary);
      weights_.resize(symbols_.size(), static_cast<int32_t>(word.count));
    }
    for (int32_t position = 1; position < symbols_.size() - 1; ++position) add(position);
    enqueue_new_pairs();
  }

  std::optional<Pair> take_most_frequent() {
    // Once queued, a pair only gets rarer. So the first one whose count is still true is the most frequent.
    while (!queue_.empty()) {
      const Queued top = queue_.top();
      queue_.pop();
      if (pairs_.at(top.pair).count == top.count) return top.pair;
      enqueue(top.pair);
    }
    return std::nullopt;
  }

  void merge(Pair pair, int32_t merged) {
    const std::vector<int32_t> positions = std::move(pairs_.at(pair).positions);
    pairs_.erase(pair);
    for (const int32_t position : positions) {
      if (!symbols_.holds(position, pair)) continue;  // an earlier merge took one of the two
      const int32_t before = symbols_.previous(position);
      remove(before);
      remove(symbols_.next(position));
      symbols_.merge(position, merged);
      add(before);
      add(position);
    }
    enqueue_new_pairs();
  }

 private:
  struct Occurrences {
    int64_t count = 0;
    std::vector<int32_t> positions;  // from left to right; other merges may have taken some
  };
  struct Queued {
    int64_t count;
    Pair pair;
    bool operator<(const Queued& other) const { return std::tie(count, other.pair) < std::tie(other.count, pair); }
  };

  void add(int32_t position) {
    const Pair pair = symbols_.pair_at(position);
    if (left_of(pair) == Symbols::kBoundary || right_of(pair) == Symbols::kBoundary) return;
    Occurrences& occurrences = pairs_[pair];
    if (occurrences.positions.empty()) new_pairs_.push_back(pair);
    occurrences.count += weights_[position];
    occurrences.positions.push_back(position);
  }

  void remove(int32_t position) {
    if (const auto found = pairs_.find(symbols_.pair_at(position)); found != pairs_.end()) {
      found->second.count -= weights_[position];
    }
  }

  // A pair that does not repeat is never merged, and is forgotten.
  void enqueue(Pair pair) {
    if (const int64_t count = pairs_.at(pair).count; count >= 2) {
      queue_.push({count, pair});
    } else {
      pairs_.erase(pair);
    }
  }

  void enqueue_new_pairs() {
    for (const Pair pair : new_pairs_) enqueue(pair);
    new_pairs_.clear();
  }

  Symbols symbols_;               // each distinct word once
  std::vector<int32_t> weights_;  // by position: how often that word occurs, in a text of under 2 GiB
  std::unordered_map<Pair, Occurrences> pairs_;
  std::vector<Pair> new_pairs_;
  std::priority_queue<Queued> queue_;
};

// Each line with a space before it, and no line ends.
std::string with_prefix_spaces(std::string_view text) {
  std::string spaced;
  spaced.reserve(text.size() + 1);
  bool starts_line = true;
  for (const char byte : text) {
    if (starts_line && byte != ' ' && byte != '\n') spaced += ' ';
    starts_line = byte == '\n';
    if (!starts_line) spaced += byte;
  }
  return spaced;
}

// The first `alphabet` pieces, and those of the others that some word is cut into.
std::vector<std::string> used_pieces(const std::vector<Token>& pieces, size_t alphabet,
                                     const std::vector<Word>& words) {
  const WordPiece model(pieces, /*unknown_id=*/0, kLongestWord);  // no word is unknown
  std::vector<bool> used(pieces.size());
  std::vector<Piece> cut;
  for (const Word& word : words) {
    cut.clear();
    model.encode(word.bytes, cut);
    for (const Piece& piece : cut) used[piece.id] = true;
  }
  std::vector<std::string> kept;
  for (size_t id = 0; id < pieces.size(); ++id) {
    if (id < alphabet || used[id]) kept.push_back(pieces[id].spelling);
  }
  return kept;
}

// In a short text most words occur once, and would be cut into letters. With "charm" as a token, a new "charmed" still
// has something in common with "charming".
void add_rare_words(const std::vector<Word>& words, int64_t size, std::vector<std::string>& tokens) {
  constexpr int64_t kSmallVocabulary = 8000, kShortestStart = 3;
  std::unordered_set<std::string> known(tokens.begin(), tokens.end());
  const auto add = [&](std::string_view token) {
    if (std::ssize(tokens) < std::min(size, kSmallVocabulary) && known.emplace(token).second)
      tokens.emplace_back(token);
  };
  for (const Word& word : words) add(word.bytes);
  for (const Word& word : words) {
    for (int64_t end = 0, characters = 0; end < std::ssize(word.bytes); ++end)
      if (starts_character(word.bytes[end]) && characters++ >= kShortestStart) add(word.bytes.substr(0, end));
  }
}

}  // namespace

Vocabulary learn_characters(std::string_view text) {
  constexpr char32_t kCodePoints = 0x110000;
  std::vector<bool> seen(kCodePoints);
  for_each_character(text, [&](const Character& character) { seen[character.code] = true; });
  Vocabulary vocabulary;
  for (char32_t code = 0; code < kCodePoints; ++code) {
    if (seen[code]) vocabulary.tokens.push_back(to_utf8(code));
  }
  return vocabulary;
}

Vocabulary learn_byte_pairs(std::string_view text, int64_t size, bool prefix_space) {
  // The bytes take their ids in the order of their characters, as in GPT-2.
  std::string alphabet;
  for (const char32_t code : kByteAlphabet) alphabet += to_utf8(code);
  Vocabulary vocabulary = learn_characters(alphabet);
  std::vector<std::string>& tokens = vocabulary.tokens;
  std::array<int32_t, 256> byte_ids{};
  for (int32_t id = 0; id < 256; ++id) byte_ids[static_cast<unsigned char>(decode_byte_level(tokens[id])[0])] = id;

  const std::string spaced = prefix_space ? with_prefix_spaces(text) : "";
  const auto count_words = [&] {
    WordCounts seen;
    ByteLevel().split(prefix_space ? spaced : text, [&](std::string_view word) {
      for (size_t start = 0; start < word.size(); start += kMaxWordBytes) ++seen[word.substr(start, kMaxWordBytes)];
    });
    return frequent_words(seen);
  };
  PairCounts counts(count_words(), [&](std::string_view word, Symbols& symbols) {
    for (const char byte : word) symbols.push_back(byte_ids[static_cast<unsigned char>(byte)]);
  });
  while (std::ssize(tokens) < size) {
    const std::optional<Pair> pair = counts.take_most_frequent();
    if (!pair) break;
    counts.merge(*pair, static_cast<int32_t>(tokens.size()));
    tokens.push_back(tokens[left_of(*pair)] + tokens[right_of(*pair)]);
    vocabulary.merges.push_back(*pair);
  }
  return vocabulary;
}

Vocabulary learn_word_pieces(std::string_view text, int64_t size, bool keeps_rare_words) {
  // Character i has the id i at the start of a word, and characters + i inside one.
  Vocabulary vocabulary = learn_characters(text);
  std::erase_if(vocabulary.tokens, is_blank);
  const auto characters = static_cast<int32_t>(vocabulary.tokens.size());
  std::unordered_map<char32_t, int32_t> character_ids;
  for (int32_t id = 0; id < characters; ++id) {
    character_ids[first_character(vocabulary.tokens[id]).code] = id;
    vocabulary.tokens.push_back(std::string(kContinuation) + vocabulary.tokens[id]);
  }
  auto pieces = transformed(vocabulary.tokens, [](const std::string& token) { return Token{token}; });
  const size_t alphabet = pieces.size();

  WordCounts seen;
  BertPreTokenizer().split(text, [&](std::string_view word) {
    if (count_characters(word) <= kLongestWord) ++seen[word];
  });
  const std::vector<Word> words = frequent_words(seen);
  PairCounts counts(words, [&](std::string_view word, Symbols& symbols) {
    for_each_character(word, [&](const Character& character) {
      symbols.push_back(character_ids.at(character.code) + (character.bytes.data() == word.data() ? 0 : characters));
    });
  });

  // Each round fills the room that unused pieces left free. They soon become few, and a round reads every word.
  constexpr int kRounds = 8;
  for (int round = 0; round < kRounds; ++round) {
    const size_t before = pieces.size();
    for (int64_t room = size - std::ssize(vocabulary.tokens); room > 0; --room) {
      const std::optional<Pair> pair = counts.take_most_frequent();
      if (!pair) break;
      counts.merge(*pair, static_cast<int32_t>(pieces.size()));
      pieces.push_back(
          {pieces[left_of(*pair)].spelling + pieces[right_of(*pair)].spelling.substr(kContinuation.size())});
    }
    if (pieces.size() == before) break;
    std::vector<std::string> used = used_pieces(pieces, alphabet, words);
    if (std::ssize(used) > size) break;  // a new piece can bring an unused one back
    vocabulary.tokens = std::move(used);
  }
  if (keeps_rare_words) add_rare_words(words, size, vocabulary.tokens);
  return vocabulary;
}

}  // namespace heed::data
