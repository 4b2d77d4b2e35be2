#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace heed::data::detail {

// Tokens such as "<|endoftext|>" that are found in the text whole, before it is cut into words.
class AddedTokens {
 public:
  struct Entry {
    std::string content;  // not empty
    int32_t id;
    bool special;
    bool takes_space;  // whether the white space before it is part of it
  };
  // `part` is a view of the text: an added token with its id, or what lies between two.
  using Visit = std::function<void(std::string_view part, std::optional<int32_t> id)>;

  void add(Entry entry);

  // Finds the added tokens in `text`, leftmost and then longest first. Special tokens count only if `parse_special`.
  void split(std::string_view text, bool parse_special, const Visit& visit) const;

 private:
  const Entry* longest_prefix(std::string_view text) const;

  std::array<std::vector<Entry>, 256> by_first_byte_;
  bool any_special_ = false;
  bool any_ordinary_ = false;
};

}  // namespace heed::data::detail
