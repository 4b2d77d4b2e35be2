#include <heed/autograd/error.h>
#include <heed/data/text.h>
#include <heed/data/text/unicode.h>
#include <heed/data/tokenizers/bpe.h>

#include <algorithm>
#include <map>
#include <utility>

namespace heed::data {
namespace {

constexpr size_t kShortWord = 48;  // in bytes

// The positions at which merges may apply, lowest rank and then leftmost first. A list for each rank, sorted when its
// turn comes, takes half the memory of a heap and walks a long word in order.
class Candidates {
 public:
  bool empty() const { return by_rank_.empty(); }

  void push(int32_t rank, int32_t position) {
    List& list = by_rank_[rank];
    list.positions.push_back(position);
    list.sorted = false;
  }

  std::pair<int32_t, int32_t> pop() {
    auto& [rank, list] = *by_rank_.begin();
    if (!std::exchange(list.sorted, true)) std::sort(list.positions.rbegin(), list.positions.rend());
    const std::pair first(rank, list.positions.back());
    list.positions.pop_back();
    if (list.positions.empty()) by_rank_.erase(by_rank_.begin());
    return first;
  }

 private:
  struct List {
    std::vector<int32_t> positions;
    bool sorted = false;
  };
  std::map<int32_t, List> by_rank_;
};

}  // namespace

Bpe::Bpe(std::span<const Token> vocabulary, std::vector<Merge> merges, std::optional<int32_t> unknown_id,
         bool takes_whole_words)
    : merges_(std::move(merges)), unknown_id_(unknown_id.value_or(kNoId)) {
  for (int32_t id = 0; id < std::ssize(vocabulary); ++id) {
    const std::string& spelling = vocabulary[id].spelling;
    if (takes_whole_words && !spelling.empty()) whole_words_.insert(spelling, id);
    if (count_characters(spelling) != 1) continue;
    const char32_t code = first_character(spelling).code;
    if (code >= character_ids_.size()) character_ids_.resize(code + 1, kNoId);
    character_ids_[code] = id;
  }
  for (int32_t rank = 0; rank < std::ssize(merges_); ++rank) {
    const Merge& merge = merges_[rank];
    ranks_.entry(merge.pair) = {merge.pair, rank, merge.merged};
  }
}

template <typename Visit>
void Bpe::for_each_id(std::string_view word, const Visit& visit) const {
  for_each_character(word, [&](const Character& character) {
    const int32_t id = id_of(character.code);
    if (id != kNoId || unknown_id_ != kNoId) visit(id != kNoId ? id : unknown_id_);
  });
}

// The definition itself, which is quadratic but quickest for a word of usual length.
void Bpe::encode_short(std::string_view word, std::vector<Piece>& pieces) const {
  const size_t first = pieces.size();
  for_each_id(word, [&](int32_t id) { pieces.push_back({id, 1}); });
  while (true) {
    PairTable::Entry best{.index = INT32_MAX};
    size_t right = 0;
    for (size_t i = first + 1; i < pieces.size(); ++i) {
      const PairTable::Entry& merge = ranks_.find(pair_of(pieces[i - 1].id, pieces[i].id));
      if (merge.index == PairTable::kNone || merge.index >= best.index) continue;
      best = merge;
      right = i;
    }
    if (right == 0) return;
    pieces[right - 1] = {best.id, pieces[right - 1].characters + pieces[right].characters};
    pieces.erase(pieces.begin() + static_cast<int64_t>(right));
  }
}

void Bpe::apply_merges(Symbols& symbols) const {
  Candidates candidates;
  const auto consider = [&](int32_t position) {
    const int32_t rank = ranks_.find(symbols.pair_at(position)).index;
    if (rank != PairTable::kNone) candidates.push(rank, position);
  };
  for (int32_t position = 1; position < symbols.size() - 2; ++position) consider(position);
  while (!candidates.empty()) {
    const auto [rank, position] = candidates.pop();
    if (!symbols.holds(position, merges_[rank].pair)) continue;  // an earlier merge took one of the two
    symbols.merge(position, merges_[rank].merged);
    consider(symbols.previous(position));
    consider(position);
  }
}

void Bpe::encode(std::string_view word, std::vector<Piece>& pieces) const {
  if (const Trie::Match whole = whole_words_.longest_prefix(word); !word.empty() && whole.bytes == word.size())
    return pieces.push_back({whole.id, static_cast<int32_t>(count_characters(word))});
  if (merges_.empty()) return for_each_id(word, [&](int32_t id) { pieces.push_back({id, 1}); });
  if (word.size() <= kShortWord) return encode_short(word, pieces);

  const int64_t positions = count_characters(word) + 2;
  if (positions > INT32_MAX) fail("cannot tokenize a word of {} bytes: the limit is 2 GiB", word.size());
  Symbols symbols;
  symbols.reserve(positions);
  symbols.push_back(Symbols::kBoundary);
  for_each_id(word, [&](int32_t id) { symbols.push_back(id); });
  symbols.push_back(Symbols::kBoundary);
  apply_merges(symbols);
  for (int32_t position = 1; position < symbols.size() - 1; position = symbols.next(position)) {
    pieces.push_back({symbols.id(position), symbols.next(position) - position});
  }
}

}  // namespace heed::data
