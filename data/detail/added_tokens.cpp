#include <heed/data/detail/added_tokens.h>
#include <heed/data/detail/unicode.h>

#include <utility>

namespace heed::data::detail {

void AddedTokens::add(Entry entry) {
  (entry.special ? any_special_ : any_ordinary_) = true;
  std::vector<Entry>& entries = by_first_byte_[static_cast<unsigned char>(entry.content.front())];
  entries.push_back(std::move(entry));
}

const AddedTokens::Entry* AddedTokens::longest_prefix(std::string_view text) const {
  const Entry* longest = nullptr;
  for (const Entry& entry : by_first_byte_[static_cast<unsigned char>(text.front())]) {
    if (text.starts_with(entry.content) && (!longest || entry.content.size() > longest->content.size())) {
      longest = &entry;
    }
  }
  return longest;
}

void AddedTokens::split(std::string_view text, bool parse_special, const Visit& visit) const {
  const bool any_to_find = any_ordinary_ || (any_special_ && parse_special);
  size_t done = 0;
  for (size_t at = 0; any_to_find && at < text.size();) {
    const Entry* found = longest_prefix(text.substr(at));
    const size_t next = at + (found ? found->content.size() : 1);
    if (found && (parse_special || !found->special)) {
      std::string_view before = text.substr(done, at - done);
      if (found->takes_space) before = trim_end(before);
      if (!before.empty()) visit(before, std::nullopt);
      visit(text.substr(done + before.size(), next - done - before.size()), found->id);
      done = next;
    }
    at = next;
  }
  if (done < text.size()) visit(text.substr(done), std::nullopt);
}

}  // namespace heed::data::detail
