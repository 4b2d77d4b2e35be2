#include <heed/autograd/io/safetensors.h>
#include <heed/autograd/ops.h>
#include <heed/autograd/print.h>
#include <heed/nn/families/config_keys.h>
#include <heed/nn/families/tensor_names.h>
#include <heed/nn/models/adapter_files.h>
#include <heed/nn/models/checkpoint.h>

#include <algorithm>
#include <map>

namespace heed::nn {
namespace {

using Unused = std::map<std::string, Tensor>;  // the stored tensors that no parameter has taken yet

template <typename Load>
auto naming_folder(const std::filesystem::path& folder, const Load& load) {
  try {
    return load();
  } catch (const Error& error) {
    fail("cannot load {}: {}", folder.string(), error.what());
  }
}

bool differ(const Tensor& a, const Tensor& b) { return a.shape() != b.shape() || sum(not_equal(a, b)).item() > 0; }

// A tied tensor may be stored under either of its names, or under both.
void tie(Unused& stored, const std::string& name, const std::string& alias) {
  if (alias == name || !stored.contains(alias)) return;
  if (!stored.try_emplace(name, stored[alias]).second && differ(stored[name], stored[alias]))
    fail("{} differs from {}, but heed uses one tensor for both", alias, name);
  stored.erase(alias);
}

// What only the tensors tell of a head that scores tokens.
void settle_token_head(Unused& stored, Config& config, const std::string& tokens) {
  const HeadLayout layout = config.family->head(config);
  const std::string output = layout.projection + ".weight";
  const bool has_both = stored.contains(tokens) && stored.contains(output);
  if (config.head == HeadKind::next_token && has_both && differ(stored[tokens], stored[output])) config.tied = false;
  if (config.tied) tie(stored, tokens, output);
  if (!layout.token_bias.empty()) tie(stored, layout.token_bias, layout.projection + ".bias");

  const auto bias = stored.extract(layout.constant_bias);
  if (!bias) return;
  if (bias.mapped().shape() != Shape{1, config.vocabulary}) {
    fail("the tensor {} has the shape {}, but config.json calls for [1, {}]", bias.key(),
         to_string(bias.mapped().shape()), config.vocabulary);
  }
  if (sum(not_equal(bias.mapped(), 0)).item() > 0) config.logits_bias = bias.mapped().to_vector();  // usually zeros
}

Model build_from(NamedTensors tensors, Config config, HeadKind its_head, bool has_new_head,
                 const LoadOptions& options) {
  if (config.layers > std::ssize(tensors))
    fail("config.json calls for {} layers, but there are only {} tensors", config.layers, tensors.size());
  const TensorNames names(config);
  const auto stored = std::make_shared<Unused>();
  for (const auto& [name, tensor] : std::exchange(tensors, {})) stored->emplace(names.usual_name(name), tensor);
  if (!options.adapter.empty())
    naming_folder(options.adapter, [&] { StoredAdapter(options.adapter).merge_into(*stored, names); });

  const std::string tokens = names.tokens();
  if (config.body() == BodyKind::encoder_decoder) {
    for (const std::string half : {"encoder", "decoder"})
      tie(*stored, tokens, names.usual_name(half + ".embed_tokens.weight"));
  }
  if (traits_of(config.head).scores_tokens) {
    settle_token_head(*stored, config, tokens);
  } else if (has_new_head) {
    Config old = config;
    old.head = its_head;
    if (traits_of(its_head).scores_tokens && !stored->contains(tokens))
      tie(*stored, tokens, config.family->head(old).projection + ".weight");
    for (const char* ending : {".weight", ".bias"}) stored->erase(config.family->head(config).projection + ending);
  }

  // A tensor that has to be transposed or cast is let go at once, so that the next one's copy can take its memory.
  const auto take = [names, stored, has_new_head](const std::string& path, const Shape& shape) {
    const StoredPart where = names.find(path);
    const auto found = stored->find(where.name);
    if (found == stored->end()) return has_new_head && !names.is_of_body(where.name) ? Tensor() : where.take({}, shape);
    Tensor values = where.take(found->second, shape);
    if (where.part + 1 == where.parts) stored->erase(found);
    return values;
  };
  Model model(config, Builder(kDefaultSeed, options.dtype, take, Builder::Stored::shared));
  for (const auto& left : std::exchange(*stored, {})) {
    const auto is_named = [&](std::string_view part) { return left.first.find(part) != std::string::npos; };
    const bool is_of_other_head =
        (has_new_head || !options.adapter.empty() || config.head == HeadKind::none) && !names.is_of_body(left.first);
    if (!is_of_other_head && std::ranges::none_of(config.family->spare, is_named))
      fail("the tensor {} has no place in the model that config.json describes", left.first);
  }
  model.set_training(false);
  return model;
}

ConfigFile config_file_of(const std::filesystem::path& folder, const std::filesystem::path& adapter) {
  ConfigFile file(folder / "config.json");
  if (!adapter.empty()) naming_folder(adapter, [&] { StoredAdapter(adapter).adapt(file); });
  return file;
}

}  // namespace

// A sentence model may still name the head that it was pre-trained with, and no longer has.
HeadKind stored_head(const std::filesystem::path& folder, const std::filesystem::path& adapter) {
  ConfigFile file = config_file_of(folder, adapter);
  const HeadKind head = naming_folder(folder, [&] { return stored_head(file); });
  return head == HeadKind::masked_token && std::filesystem::exists(folder / "modules.json") ? HeadKind::none : head;
}

Config load_config(const std::filesystem::path& folder, std::optional<HeadKind> head,
                   const std::filesystem::path& adapter) {
  const ConfigFile file = config_file_of(folder, adapter);
  if (!head) head = stored_head(folder, adapter);
  return naming_folder(folder, [&] { return read_config(file, head); });
}

Model load_model(const std::filesystem::path& folder, const LoadOptions& options) {
  Config config = load_config(folder, options.head, options.adapter);
  const HeadKind its_head = stored_head(folder, options.adapter);
  const bool asks_otherwise = options.labels != config.labels || options.problem != config.problem;
  const bool has_new_head = config.head != its_head || (!options.labels.empty() && asks_otherwise);
  if (has_new_head) config.labels = options.labels, config.problem = options.problem;
  NamedTensors tensors = read_weights(folder, ConfigFile(folder / "config.json"));
  return naming_folder(folder, [&] { return build_from(std::move(tensors), config, its_head, has_new_head, options); });
}

void save_model(const Model& model, const std::filesystem::path& folder) {
  const Config& config = model.config();
  NamedTensors parameters = model.parameters();
  for (NamedTensor& parameter : parameters) parameter.name.erase(0, model.path().empty() ? 0 : model.path().size() + 1);
  NamedTensors weights = parameters;
  std::erase_if(weights, [](const NamedTensor& parameter) { return is_of_adapter(parameter.name); });
  const auto whole = [&](const NamedTensor& weight) { return with_adapter_merged(weight, parameters, model.lora()); };
  std::vector<PlannedTensor> stored;
  for (const auto& group : TensorNames(config).group(weights)) {
    const Tensor& first = group.second[0].tensor;
    stored.push_back({group.first.name, group.first.joined_shape(first.shape()), first.dtype(),
                      [&, group] { return group.first.join(transformed(group.second, whole)); }});
  }
  if (const std::string name = config.family->head(config).constant_bias; !name.empty()) {
    const Shape row{1, config.vocabulary};
    stored.push_back({name, row, DType::f32,
                      [&, row] { return config.logits_bias.empty() ? zeros(row) : tensor(config.logits_bias, row); }});
  } else if (!config.logits_bias.empty()) {
    fail("cannot save {}: a {} is stored with no logits_bias", folder.string(), config.family->title);
  }
  const ConfigFile file = to_config_file(config);

  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) fail("cannot make the folder {}: {}", folder.string(), error.message());
  save_planned_tensors(folder / "model.safetensors", stored);
  file.save(folder / "config.json");
}

NamedTensors to_checkpoint_names(const Config& config, const NamedTensors& tensors) {
  return TensorNames(config).to_stored(tensors);
}

}  // namespace heed::nn
