// Frozen weights in 8 bits. Under Precision::int8, linear layers and lookups read them as they are stored.
#pragma once

#include <heed/autograd/precision.h>
#include <heed/autograd/tensor.h>

namespace heed {

struct QuantizeOptions {
  Precision precision = Precision::int8;  // or i16
  // Keeps the exact values too, for all but those layers. Without them, other operations get the rounded values.
  bool keeps_values = false;
};

// A constant with about the values of an f32 matrix [out, in].
Tensor quantized(const Tensor& weight, const QuantizeOptions& options = {});

}  // namespace heed
