#include <heed/autograd/error.h>
#include <heed/autograd/ops.h>
#include <heed/autograd/print.h>
#include <heed/nn/tokens.h>

namespace heed::nn {

Tokens tokens_of(const Tensor& ids) {
  if (ids.rank() != 1 && ids.rank() != 2) fail("expected ids [batch, time] or [time], got {}", to_string(ids.shape()));
  return {reshape(ids, {-1}), Sequences::uniform(ids.rank() == 2 ? ids.shape(0) : 1, ids.shape(-1))};
}

Tensor first_rows(const Tensor& x, const Sequences& sequences) {
  std::vector<int32_t> rows(sequences.count());
  for (int64_t i = 0; i < sequences.count(); ++i) {
    if (sequences.length(i) == 0) fail("text {} has no tokens, not even [CLS]", i);
    rows[i] = static_cast<int32_t>(sequences.start(i));
  }
  return lookup(x, tensor(rows));
}

}  // namespace heed::nn
