#pragma once

#include <heed/nn/models/model.h>

namespace heed::nn {

// Stores the frozen matrices of a model in 8 bits, for Precision::int8. A matrix that this would spoil gets 16.
// Their f32 values go, unless they are to be saved later.
enum class ExactValues { dropped, kept };
void quantize(const Model& model, ExactValues exact = ExactValues::dropped);

}  // namespace heed::nn
