#include <heed/autograd/ops.h>
#include <heed/autograd/safetensors.h>
#include <heed/nn/detail/stored_model.h>

namespace heed::nn::detail {

void Family::bind(ConfigFile& file, const std::string& architecture, Norm& its_norm, Positions& its_positions) const {
  constexpr Spelling<Norm> kNorms[] = {{Norm::pre, "pre"}, {Norm::post, "post"}};
  constexpr Spelling<Positions> kPositions[] = {{Positions::learned, "learned"},
                                                {Positions::sinusoidal, "sinusoidal"},
                                                {Positions::relative, "relative"},
                                                {Positions::none, "none"}};
  std::string type = its_norm == norm && its_positions == positions ? stock_type : own_type;
  file.bind("model_type", type);
  if (type != stock_type && type != own_type) fail("the model_type is \"{}\"; expected \"{}\"", type, stock_type);
  file.tell("architectures", std::vector{architecture});
  if (type == stock_type) return;
  file.bind("norm", its_norm, kNorms);
  file.bind("positions", its_positions, kPositions);
}

StoredModel::StoredModel(const std::filesystem::path& folder)
    : config(folder / "config.json"), tensors(load_safetensors(folder / "model.safetensors").tensors) {}

void StoredModel::drop(const std::function<bool(const std::string&)>& is_spare) {
  std::erase_if(tensors, [&](const NamedTensor& stored) { return is_spare(stored.name); });
}

void StoredModel::tie(const std::string& name, const std::string& alias) {
  const Tensor tensor = find_tensor(tensors, name), copy = find_tensor(tensors, alias);
  if (!copy) return;
  if (!tensor) {
    tensors.push_back({name, copy});
  } else if (copy.shape() != tensor.shape() || sum(not_equal(copy, tensor)).item() > 0) {
    fail("{} differs from {}, but heed uses one tensor for both", alias, name);
  }
  drop([&](const std::string& stored) { return stored == alias; });
}

void StoredModel::check_layers(int64_t layers) const {
  if (layers > std::ssize(tensors))
    fail("config.json calls for {} layers, but there are only {} tensors", layers, tensors.size());
}

Builder StoredModel::builder(const TensorNames& names, DType dtype) const {
  for (const NamedTensor& stored : tensors) {
    if (!names.knows(stored.name))
      fail("the tensor {} has no place in the model that config.json describes", stored.name);
  }
  // It refers to the tensors and does not hold them, so that they are freed once the model is built.
  return Builder(kDefaultSeed, dtype, [this, names](const std::string& path, const Shape& shape) {
    return names.from_stored(tensors, path, shape);
  });
}

void save_stored(const ModuleBase& model, const TensorNames& names, const ConfigFile& config,
                 const std::filesystem::path& folder) {
  NamedTensors parameters = model.parameters();
  if (!model.path().empty()) {
    for (NamedTensor& parameter : parameters) parameter.name.erase(0, model.path().size() + 1);
  }
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) fail("cannot make the folder {}: {}", folder.string(), error.message());
  save_safetensors(folder / "model.safetensors", {names.to_stored(parameters)});
  config.save(folder / "config.json");
}

}  // namespace heed::nn::detail
