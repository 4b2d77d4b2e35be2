// GPT-2 as a Hugging Face folder holds it: config.json, and model.safetensors under the names of `transformers`.
#pragma once

#include <heed/nn/models/gpt2.h>

#include <filesystem>

namespace heed::nn {

// The model comes back ready for use, with dropout off.
Gpt2 load_gpt2(const std::filesystem::path& folder, DType dtype = DType::f32);
void save_gpt2(const Gpt2& model, const std::filesystem::path& folder);

// Tensors named as Gpt2::parameters() names them (weights, or their gradients), under the checkpoint's names and
// in its layout.
NamedTensors to_checkpoint_names(const Gpt2Config& config, const NamedTensors& tensors);

}  // namespace heed::nn
