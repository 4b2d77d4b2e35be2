// Models as Hugging Face folders hold them: config.json, and model.safetensors under the names of `transformers`.
#pragma once

#include <heed/nn/models/model.h>

#include <filesystem>

namespace heed::nn {

struct LoadOptions {
  // Another head than the folder's, or other labels. What the folder lacks of that head starts fresh.
  std::optional<HeadKind> head = {};
  std::vector<std::string> labels = {};
  DType dtype = DType::f32;
  ProblemType problem = ProblemType::single;  // that goes with those labels
  std::filesystem::path adapter = {};         // a folder of PEFT's, which is merged into the weights
};

// A model of any family comes back ready for use, with dropout off. A tensor that is missing, misshapen or left over is
// an error.
Model load_model(const std::filesystem::path& folder, const LoadOptions& options = {});

// These read no weights of the model.
Config load_config(const std::filesystem::path& folder, std::optional<HeadKind> head = {},
                   const std::filesystem::path& adapter = {});
HeadKind stored_head(const std::filesystem::path& folder, const std::filesystem::path& adapter = {});

// Any adapters are merged into their weights.
void save_model(const Model& model, const std::filesystem::path& folder);

// Tensors named as the model's parameters() are (weights, or their gradients), under the stored names and in the stored
// layout.
NamedTensors to_checkpoint_names(const Config& config, const NamedTensors& tensors);

}  // namespace heed::nn
