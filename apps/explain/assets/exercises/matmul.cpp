#include <heed/apps/explain/exercises/exercise.h>

using namespace heed;

std::array<Tensor, 2> matmul_backward(const Tensor& a, const Tensor& b, const Tensor& dy) {
  const Tensor da = gap();  // [n, k]
  const Tensor db = gap();  // [k, m]
  return {da, db};
}
