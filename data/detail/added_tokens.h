#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace heed::data::detail {

// Tokens such as "<|endoftext|>" that are found in the text whole, before it is cut into words.
class AddedTokens {
 public:
  // `content` is not empty.
  void add(std::string content, int32_t id, bool special);

  // Appends the id of each added token in `text`, leftmost and then longest first, and hands what lies between them to
  // `encode_between`. Special tokens count only if `parse_special`.
  void encode(std::string_view text, bool parse_special, std::vector<int32_t>& ids,
              const std::function<void(std::string_view)>& encode_between) const;

 private:
  struct Entry {
    std::string content;
    int32_t id;
    bool special;
  };

  const Entry* longest_prefix(std::string_view text) const;

  std::array<std::vector<Entry>, 256> by_first_byte_;
  bool any_special_ = false;
  bool any_ordinary_ = false;
};

}  // namespace heed::data::detail
