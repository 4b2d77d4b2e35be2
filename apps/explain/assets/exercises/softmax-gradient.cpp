#include <heed/apps/explain/exercises/exercise.h>

using namespace heed;

Tensor softmax_backward(const Tensor& y, const Tensor& dy) {
  const Tensor average = gap();  // [..., 1]
  const Tensor dx = gap();
  return dx;
}
