#include <heed/autograd/ops.h>
#include <heed/nn/batch_layout.h>
#include <heed/nn/tokens.h>

namespace heed::nn {

Tokens tokens_of(const Tensor& ids) { return {reshape(ids, {-1}), sequences_of_ids(ids)}; }

}  // namespace heed::nn
