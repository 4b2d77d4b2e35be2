#pragma once

#include <heed/autograd/tensor.h>

namespace heed::optim {

// The length of all gradients, taken as one vector. It is not finite if any of them is not.
double gradient_norm(const NamedTensors& parameters);

// The factor, at most 1, that brings gradients of this norm within `max_norm`.
double clip_scale(double norm, double max_norm);

// Scales the gradients by that factor, and returns the norm that they had.
double clip_gradients(const NamedTensors& parameters, double max_norm);

}  // namespace heed::optim
