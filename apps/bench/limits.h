// The most that the machine can do, on the threads and with the instruction set in use. Each is the best of several
// short trials, a second or so in all.
#pragma once

#include <heed/autograd/scopes.h>

namespace heed::bench {

// Multiply-adds on registers alone. Without bf16 in hardware, bf16 has the limit of f32.
double flop_per_second_limit(Precision precision);

// Reading far more memory than the caches hold.
double bytes_per_second_limit();

}  // namespace heed::bench
