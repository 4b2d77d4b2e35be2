// Adapters as the PEFT library stores them: adapter_config.json and adapter_model.safetensors.
#pragma once

#include <heed/nn/families/config_file.h>
#include <heed/nn/models/model.h>

namespace heed::nn {

class TensorNames;

inline constexpr std::string_view kAdapterConfigName = "adapter_config.json";
inline constexpr std::string_view kAdapterWeightsName = "adapter_model.safetensors";

// A model's adapters, and its head if that trains. `base` is the folder or the name of the model that they adapt.
void save_adapter(const Model& model, const std::string& base, const std::filesystem::path& folder);

// One of a model's parameters, with the adapter that lies beside it, if there is one.
Tensor with_adapter_merged(const NamedTensor& weight, const NamedTensors& parameters, const LoraOptions& lora);
bool is_of_adapter(const std::string& parameter);

inline bool holds_only_adapters(const std::filesystem::path& folder) {
  std::error_code ignored;
  return std::filesystem::exists(folder / kAdapterConfigName, ignored) &&
         !std::filesystem::exists(folder / "config.json", ignored);
}

// A folder of PEFT's. A setting that heed does not implement is refused by name.
class StoredAdapter {
 public:
  explicit StoredAdapter(const std::filesystem::path& folder);

  const std::string& base() const { return base_; }
  // Gives the base's config.json the head that the adapter comes with, if it has one.
  void adapt(ConfigFile& config) const;
  // Merges it into the base's tensors, which are under their usual names.
  void merge_into(std::map<std::string, Tensor>& stored, const TensorNames& names) const;

 private:
  double scale_of(const std::string& module, int64_t rank) const;

  std::filesystem::path folder_;
  ConfigFile file_;
  std::string base_, task_;
};

}  // namespace heed::nn
