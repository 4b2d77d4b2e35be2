#include <heed/apps/explain/exercises/exercise.h>

using namespace heed;

Tensor gpt_layer(const Tensor& x, const exercises::LayerParts& parts) {
  const auto& [first_norm, attention, second_norm, feed_forward] = parts;
  const Tensor gathered = gap();
  const Tensor thought = gap();
  return thought;
}
