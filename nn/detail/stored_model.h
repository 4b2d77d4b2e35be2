// What the checkpoints of all families have in common.
#pragma once

#include <heed/nn/block_config.h>
#include <heed/nn/detail/config_file.h>
#include <heed/nn/detail/tensor_names.h>
#include <heed/nn/positions.h>

namespace heed::nn::detail {

inline constexpr Spelling<Activation> kActivations[] = {
    {Activation::gelu_tanh, "gelu_new"}, {Activation::gelu_tanh, "gelu_pytorch_tanh"},
    {Activation::gelu, "gelu"},          {Activation::relu, "relu"},
    {Activation::silu, "silu"},          {Activation::tanh, "tanh"},
    {Activation::none, "linear"}};

// A family as published. With another norm or other positions a model is stored under a type of heed's own, so that
// other tools refuse it and do not misread it.
struct Family {
  std::string stock_type, own_type;
  Norm norm;
  Positions positions;

  void bind(ConfigFile& file, const std::string& architecture, Norm& its_norm, Positions& its_positions) const;
};

// A folder that is being loaded.
struct StoredModel {
  explicit StoredModel(const std::filesystem::path& folder);

  // Tensors that hold no weights of the model.
  void drop(const std::function<bool(const std::string& name)>& is_spare);
  // A tied tensor may be stored under either of its names, or under both.
  void tie(const std::string& name, const std::string& alias);
  void check_layers(int64_t layers) const;                 // before a table of that many is built
  Builder builder(const TensorNames& names, DType dtype);  // it takes the tensors out as it hands them over

  ConfigFile config;
  NamedTensors tensors;
};

template <typename Build>
auto load_stored(const std::filesystem::path& folder, const Build& build) {
  StoredModel stored(folder);
  try {
    auto model = build(stored);
    model.set_training(false);
    return model;
  } catch (const Error& error) {
    fail("cannot load {}: {}", folder.string(), error.what());
  }
}

void save_stored(const ModuleBase& model, const TensorNames& names, const ConfigFile& config,
                 const std::filesystem::path& folder);

}  // namespace heed::nn::detail
