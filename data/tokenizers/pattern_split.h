#pragma once

#include <heed/data/tokenizers/byte_level.h>

namespace heed::data {

// The stage `Split` and then `ByteLevel`, as in Qwen and Llama 3: each match of a regular expression is a word, and so
// is what lies between two.
std::unique_ptr<PreTokenizer> split_by_pattern(const std::string& pattern);

}  // namespace heed::data
