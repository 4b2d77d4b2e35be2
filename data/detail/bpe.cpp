#include <heed/autograd/error.h>
#include <heed/data/detail/bpe.h>
#include <heed/data/detail/unicode.h>
#include <heed/data/text.h>

#include <algorithm>
#include <map>
#include <utility>

namespace heed::data::detail {
namespace {

// The places at which merges may apply, lowest rank and then leftmost first. A list for each rank, sorted when its turn
// comes, takes half the memory of a heap and walks a long word in order.
class Candidates {
 public:
  bool empty() const { return by_rank_.empty(); }

  void push(int32_t rank, int32_t place) {
    List& list = by_rank_[rank];
    list.places.push_back(place);
    list.sorted = false;
  }

  std::pair<int32_t, int32_t> pop() {
    auto& [rank, list] = *by_rank_.begin();
    if (!std::exchange(list.sorted, true)) std::sort(list.places.rbegin(), list.places.rend());
    const std::pair first(rank, list.places.back());
    list.places.pop_back();
    if (list.places.empty()) by_rank_.erase(by_rank_.begin());
    return first;
  }

 private:
  struct List {
    std::vector<int32_t> places;
    bool sorted = false;
  };
  std::map<int32_t, List> by_rank_;
};

}  // namespace

Bpe::Bpe(std::span<const Token> vocabulary, std::vector<Merge> merges, std::optional<int32_t> unknown_id)
    : merges_(std::move(merges)), unknown_id_(unknown_id.value_or(kNoId)) {
  for (int32_t id = 0; id < std::ssize(vocabulary); ++id) {
    const std::string& spelling = vocabulary[id].spelling;
    widths_.push_back(id == unknown_id_ ? 1 : count_characters(spelling));
    if (count_characters(spelling) != 1) continue;
    const char32_t code = first_character(spelling).code;
    if (code >= character_ids_.size()) character_ids_.resize(code + 1, kNoId);
    character_ids_[code] = id;
  }
  for (int32_t rank = 0; rank < std::ssize(merges_); ++rank) ranks_[merges_[rank].pair] = rank;
}

template <typename Ids>
void Bpe::append_characters(std::string_view word, Ids& ids) const {
  for_each_character(word, [&](const Character& character) {
    const int32_t id = id_of(character.code);
    if (id != kNoId || unknown_id_ != kNoId) ids.push_back(id != kNoId ? id : unknown_id_);
  });
}

void Bpe::apply_merges(Symbols& symbols) const {
  Candidates candidates;
  const auto consider = [&](int32_t place) {
    if (const auto found = ranks_.find(symbols.pair_at(place)); found != ranks_.end()) {
      candidates.push(found->second, place);
    }
  };
  for (int32_t place = 1; place < symbols.size() - 2; ++place) consider(place);
  while (!candidates.empty()) {
    const auto [rank, place] = candidates.pop();
    if (!symbols.holds(place, merges_[rank].pair)) continue;  // an earlier merge took one of the two
    symbols.merge(place, merges_[rank].merged);
    consider(symbols.previous(place));
    consider(place);
  }
}

void Bpe::encode(std::string_view word, std::vector<int32_t>& ids) const {
  if (merges_.empty()) return append_characters(word, ids);

  const int64_t places = count_characters(word) + 2;
  if (places > INT32_MAX) fail("cannot tokenize a word of {} bytes: the limit is 2 GiB", word.size());
  Symbols symbols;
  symbols.reserve(places);
  symbols.push_back(Symbols::kBoundary);
  append_characters(word, symbols);
  symbols.push_back(Symbols::kBoundary);
  apply_merges(symbols);
  for (int32_t place = 1; place < symbols.size() - 1; place = symbols.next(place)) ids.push_back(symbols.id(place));
}

bool Bpe::covers(std::string_view word) const {
  bool known = true;
  for_each_character(word, [&](const Character& character) { known = known && id_of(character.code) != kNoId; });
  return known;
}

}  // namespace heed::data::detail
