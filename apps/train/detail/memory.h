#pragma once

#include <heed/nn/models/gpt2.h>

namespace heed::train::detail {

double count_parameters(const nn::Gpt2Config& config);

// Fails if training this model on parts of `tokens` tokens plainly cannot fit in the memory that this process may use.
void check_memory(const nn::Gpt2Config& config, double tokens);

}  // namespace heed::train::detail
