#include <heed/data/documents.h>

#include <algorithm>
#include <numeric>

namespace heed::data {

DocumentStarts::DocumentStarts(const Tokenizer& tokenizer, bool has_end_tokens) : breaks_(tokenizer.size()) {
  for (int32_t id = 0; id < tokenizer.size(); ++id) {
    const std::string text = has_end_tokens ? "" : tokenizer.decode(std::vector{id});
    if (text.ends_with('\n')) breaks_[id] = text.ends_with("\n\n") ? 2 : 1;
    if (id == tokenizer.end_id()) breaks_[id] = 2;
  }
}

std::vector<int64_t> DocumentStarts::in(std::span<const int32_t> ids) const {
  std::vector<int64_t> starts;
  for (int64_t i = 0, breaks = 0; i < std::ssize(ids); ++i) {
    if (breaks >= 2 && breaks_[ids[i]] == 0) starts.push_back(i);
    breaks = breaks_[ids[i]] == 0 ? 0 : breaks + breaks_[ids[i]];
  }
  return starts;
}

int64_t DocumentStarts::usual_longest(const TokenIds& text) const {
  constexpr int64_t kMostRead = 1 << 20, kLeastDocuments = 20;
  std::vector<int64_t> lengths = in(text.read(0, std::min(text.size(), kMostRead)));
  if (std::ssize(lengths) < kLeastDocuments) return 0;
  std::adjacent_difference(lengths.begin(), lengths.end(), lengths.begin());
  std::ranges::sort(lengths);
  return lengths[lengths.size() * 19 / 20];
}

}  // namespace heed::data
