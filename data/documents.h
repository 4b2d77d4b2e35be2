// Where documents start among a text's tokens: after the end token or, in a text that has none, after a blank line.
#pragma once

#include <heed/data/token_ids.h>
#include <heed/data/tokenizer.h>

#include <span>

namespace heed::data {

class DocumentStarts {
 public:
  DocumentStarts(const Tokenizer& tokenizer, bool has_end_tokens);

  std::vector<int64_t> in(std::span<const int32_t> ids) const;  // rising
  // A length that 19 in 20 of the first documents do not exceed; 0 if they are too few to tell.
  int64_t usual_longest(const TokenIds& text) const;

 private:
  std::vector<int8_t> breaks_;  // by id: the line breaks that it ends with. The end token counts as two
};

}  // namespace heed::data
