#include <heed/apps/explain/exercises/exercise.h>

using namespace heed;

Tensor attend(const Tensor& q, const Tensor& k, const Tensor& v, const Tensor& mask) {
  const double d_k = q.shape(-1);
  const Tensor scores = gap();  // [queries, keys]
  const Tensor masked = scores + mask;
  const Tensor weights = gap();
  const Tensor result = gap();  // [queries, d_v]
  return result;
}
