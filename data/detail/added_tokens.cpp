#include <heed/data/detail/added_tokens.h>

#include <utility>

namespace heed::data::detail {

void AddedTokens::add(std::string content, int32_t id, bool special) {
  (special ? any_special_ : any_ordinary_) = true;
  std::vector<Entry>& entries = by_first_byte_[static_cast<unsigned char>(content.front())];
  entries.push_back({std::move(content), id, special});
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

void AddedTokens::encode(std::string_view text, bool parse_special, std::vector<int32_t>& ids,
                         const std::function<void(std::string_view)>& encode_between) const {
  const bool any_to_find = any_ordinary_ || (any_special_ && parse_special);
  size_t done = 0;
  for (size_t at = 0; any_to_find && at < text.size();) {
    const Entry* found = longest_prefix(text.substr(at));
    const size_t next = at + (found ? found->content.size() : 1);
    if (found && (parse_special || !found->special)) {
      if (at > done) encode_between(text.substr(done, at - done));
      ids.push_back(found->id);
      done = next;
    }
    at = next;
  }
  if (done < text.size()) encode_between(text.substr(done));
}

}  // namespace heed::data::detail
