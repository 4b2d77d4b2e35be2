#pragma once

#include <heed/data/tokenizers/symbols.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace heed::data {

struct Vocabulary {
  std::vector<std::string> tokens;  // by id
  std::vector<Pair> merges = {};    // by rank
};

// The characters of `text`, in the order of their code points.
Vocabulary learn_characters(std::string_view text);

// Starts from the 256 bytes and merges the most frequent pair of neighbours within a word, until there are `size`
// tokens or no pair occurs twice. Of equally frequent pairs, the one with the lowest ids wins.
// With `prefix_space`, each line is learned from as if a space stood before it.
Vocabulary learn_byte_pairs(std::string_view text, int64_t size, bool prefix_space);

// Starts from every character of `text`, with and without "##", and merges in the same way. A merged piece that no word
// ends up using is left out, and its room goes to a later one.
Vocabulary learn_word_pieces(std::string_view text, int64_t size, bool keeps_rare_words = false);

}  // namespace heed::data
