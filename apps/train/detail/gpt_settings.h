// Between a run's settings and a GPT's configuration.
#pragma once

#include <heed/apps/train/settings.h>
#include <heed/nn/models/gpt2.h>

namespace heed::train::detail {

// `base`, with the shape that the settings give. A base that has a context keeps it: it belongs to existing weights.
nn::Gpt2Config model_config(const Settings& settings, nn::Gpt2Config base);

// `given`, with the shape of the model that it starts from. Fails if it asks for another.
Settings fit_to_model(Settings given, const nn::Gpt2Config& config);

}  // namespace heed::train::detail
