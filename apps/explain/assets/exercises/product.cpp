#include <heed/apps/explain/exercises/exercise.h>

using namespace heed;

std::array<Tensor, 2> product_backward(const Tensor& a, const Tensor& b, const Tensor& dy) {
  const Tensor da = gap();
  const Tensor db = gap();
  return {da, db};
}
