#pragma once

#include <heed/autograd/ops.h>

#include <algorithm>

namespace heed::nn::detail {

// lookup(), except that the row `padding` stands for "nothing here", and so is given no gradient. -1 is no row.
inline Tensor lookup_with_padding(const Tensor& table, const Tensor& ids, int32_t padding) {
  Tensor rows = lookup(table, ids);
  if (padding < 0 || !rows.requires_grad()) return rows;
  const std::vector<int32_t> all = ids.to_vector<int32_t>();
  if (std::find(all.begin(), all.end(), padding) == all.end()) return rows;
  return where(unsqueeze(not_equal(ids, padding), -1), rows, rows.detach());
}

}  // namespace heed::nn::detail
