#pragma once

#include <heed/apps/pipeline/pipeline.h>
#include <heed/nn/models/checkpoint.h>

namespace heed {

// Where a model's parts lie. A folder of PEFT's holds only adapters, and names the model that they adapt.
struct ModelFiles {
  explicit ModelFiles(const std::string& name, const data::FetchOptions& options = {});  // as find_model() takes them

  nn::Model load(nn::LoadOptions options = {}) const;
  data::Tokenizer tokenizer() const;

  std::string folder;   // with config.json and the weights
  std::string adapter;  // usually none
};

Pipeline open(const ModelFiles& files, std::optional<nn::HeadKind> head);

}  // namespace heed
