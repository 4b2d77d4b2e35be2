#include <heed/apps/explain/exercises/exercise.h>

using namespace heed;

Tensor my_softmax(const Tensor& x) {
  const Tensor powers = gap();
  const Tensor total = gap();
  return powers / total;
}
