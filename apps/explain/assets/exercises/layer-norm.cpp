#include <heed/apps/explain/exercises/exercise.h>

using namespace heed;

Tensor my_layer_norm(const Tensor& x, const Tensor& gain, const Tensor& bias) {
  const double epsilon = 1e-5;
  const Tensor centered = gap();
  const Tensor deviation = gap();  // [..., 1]
  const Tensor y = gap();
  return y;
}
