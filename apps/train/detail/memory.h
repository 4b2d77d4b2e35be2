#pragma once

#include <heed/apps/train/detail/dimensions.h>
#include <heed/apps/train/settings.h>

namespace heed::train::detail {

// Fails if training this model on parts of `tokens` tokens plainly cannot fit in the memory that this process may use.
void check_memory(const Dimensions& model, double tokens);
// The same, for the batches that the settings call for.
void check_memory(const Dimensions& model, const Settings& settings, double tokens_per_example);

}  // namespace heed::train::detail
