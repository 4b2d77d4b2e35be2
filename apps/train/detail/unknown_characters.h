#pragma once

#include <heed/data/tokenizer.h>

namespace heed::train::detail {

// A warning about the characters of `text` that `tokenizer` cannot spell; empty if there are none.
std::string describe_unknown_characters(const data::Tokenizer& tokenizer, std::string_view text,
                                        std::string_view source);

}  // namespace heed::train::detail
