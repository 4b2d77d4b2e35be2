#pragma once

#include <heed/data/detail/symbols.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace heed::data::detail {

struct BpeVocabulary {
  std::vector<std::string> tokens;  // by id
  std::vector<Pair> merges = {};    // by rank
};

// The characters of `text`, in the order of their code points.
BpeVocabulary learn_characters(std::string_view text);

// Starts from the 256 bytes and merges the most frequent pair of neighbours within a word, until there are `size`
// tokens or no pair occurs twice. Of equally frequent pairs, the one with the lowest ids wins.
BpeVocabulary learn_byte_pairs(std::string_view text, int64_t size);

}  // namespace heed::data::detail
