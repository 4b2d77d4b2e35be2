#include <heed/apps/explain/exercises/exercise.h>

using namespace heed;

Tensor causal_mask(const Tensor& query, const Tensor& key) {
  const Tensor mask = gap();  // [queries, keys]
  return mask;
}
