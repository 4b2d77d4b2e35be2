#pragma once

#include <heed/autograd/create.h>
#include <heed/autograd/error.h>
#include <heed/nn/tokens.h>

namespace heed::nn::detail {

// The row of each text's last token that is not `padding`: [texts].
inline Tensor last_rows(const Tokens& text, int32_t padding) {
  const std::vector<int32_t> ids = text.ids.to_vector<int32_t>();
  std::vector<int32_t> rows(text.sequences.count());
  for (int64_t i = 0; i < text.sequences.count(); ++i) {
    if (text.sequences.length(i) == 0) fail("classifier: text {} has no tokens; give at least one", i);
    rows[i] = static_cast<int32_t>(text.sequences.start(i) + text.sequences.length(i) - 1);
    while (rows[i] > text.sequences.start(i) && ids[rows[i]] == padding) --rows[i];
  }
  return tensor(rows);
}

}  // namespace heed::nn::detail
