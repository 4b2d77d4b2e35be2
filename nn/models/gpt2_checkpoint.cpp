#include <heed/autograd/ops.h>
#include <heed/autograd/safetensors.h>
#include <heed/nn/detail/config_file.h>
#include <heed/nn/detail/tensor_names.h>
#include <heed/nn/models/gpt2_checkpoint.h>

namespace heed::nn {

namespace {

using detail::ConfigFile;
using detail::Spelling;

// Post-norm and other positions make a model that is not GPT-2. Under its own type, other tools refuse to misread it.
constexpr std::string_view kStockType = "gpt2", kOwnType = "heed-gpt";

constexpr Spelling<Activation> kActivations[] = {
    {Activation::gelu_tanh, "gelu_new"}, {Activation::gelu_tanh, "gelu_pytorch_tanh"},
    {Activation::gelu, "gelu"},          {Activation::relu, "relu"},
    {Activation::silu, "silu"},          {Activation::tanh, "tanh"},
    {Activation::none, "linear"}};
constexpr Spelling<Norm> kNorms[] = {{Norm::pre, "pre"}, {Norm::post, "post"}};
constexpr Spelling<Positions> kPositions[] = {
    {Positions::learned, "learned"}, {Positions::sinusoidal, "sinusoidal"}, {Positions::none, "none"}};

detail::TensorNames tensor_names(const Gpt2Config& config) {
  constexpr bool kTransposed = true;  // GPT-2 stores its matrices as [in, out]
  detail::TensorNames names;
  names.add({"transformer.wte.weight", {"tokens.weight"}});
  if (config.positions == Positions::learned) names.add({"transformer.wpe.weight", {"positions.weight"}});
  for (int64_t i = 0; i < config.layers; ++i) {
    const std::string theirs = fmt::format("transformer.h.{}.", i), ours = fmt::format("layers.{}.", i);
    names.add_module(theirs + "ln_1", {ours + "attend.norm"});
    names.add_module(theirs + "attn.c_attn",
                     {ours + "attention.query", ours + "attention.key", ours + "attention.value"}, kTransposed);
    names.add_module(theirs + "attn.c_proj", {ours + "attention.output"}, kTransposed);
    names.add_module(theirs + "ln_2", {ours + "transform.norm"});
    names.add_module(theirs + "mlp.c_fc", {ours + "feed_forward.up"}, kTransposed);
    names.add_module(theirs + "mlp.c_proj", {ours + "feed_forward.down"}, kTransposed);
  }
  if (config.norm == Norm::pre) names.add_module("transformer.ln_f", {"final_norm"});
  return names;
}

ConfigFile write_config(const Gpt2Config& config) {
  const bool stock = config.norm == Norm::pre && config.positions == Positions::learned;
  ConfigFile file;
  file.set<std::string>("model_type", std::string(stock ? kStockType : kOwnType));
  if (stock) {
    file.set<std::vector<std::string>>("architectures", {{"GPT2LMHeadModel"}});
  } else {
    file.set_choice("norm", kNorms, config.norm);
    file.set_choice("positions", kPositions, config.positions);
  }
  file.set<int64_t>("vocab_size", config.vocabulary);
  file.set<int64_t>("n_positions", config.context);
  file.set<int64_t>("n_layer", config.layers);
  file.set<int64_t>("n_head", config.heads);
  file.set<int64_t>("n_embd", config.width);
  if (config.hidden > 0) file.set<int64_t>("n_inner", config.hidden);
  file.set_choice("activation_function", kActivations, config.activation);
  file.set<double>("layer_norm_epsilon", config.norm_epsilon);
  for (const char* key : {"embd_pdrop", "attn_pdrop", "resid_pdrop"}) file.set<double>(key, config.dropout);
  for (const char* key : {"bos_token_id", "eos_token_id"}) {
    file.set(key, config.end_token < 0 ? std::nullopt : std::optional<int64_t>(config.end_token));
  }
  file.set<bool>("tie_word_embeddings", true);
  return file;
}

// The fallbacks are those of `transformers`.
Gpt2Config read_config(const ConfigFile& file) {
  const auto type = file.get<std::string>("model_type", "");
  if (type != kStockType && type != kOwnType) fail("the model_type is \"{}\"; expected \"{}\"", type, kStockType);
  constexpr std::pair<const char*, bool> kFixed[] = {{"tie_word_embeddings", true},
                                                     {"scale_attn_weights", true},
                                                     {"scale_attn_by_inverse_layer_idx", false},
                                                     {"add_cross_attention", false}};
  for (const auto& [key, value] : kFixed) {
    if (file.get(key, value) != value) fail("{} is {}, which heed does not implement", key, !value);
  }
  return {.vocabulary = file.get<int64_t>("vocab_size", 50257),
          .context = file.get<int64_t>("n_positions", 1024),
          .layers = file.get<int64_t>("n_layer", 12),
          .heads = file.get<int64_t>("n_head", 12),
          .width = file.get<int64_t>("n_embd", 768),
          .hidden = file.get<int64_t>("n_inner", 0),
          .dropout = file.get("resid_pdrop", 0.1),
          .norm = file.get_choice("norm", kNorms),
          .positions = file.get_choice("positions", kPositions),
          .activation = file.get_choice("activation_function", kActivations),
          .norm_epsilon = file.get("layer_norm_epsilon", 1e-5),
          .end_token = static_cast<int32_t>(file.get<int64_t>("eos_token_id", -1))};
}

// The tied table may be stored under either of its names, or under both.
void tie_output_table(NamedTensors& stored) {
  const Tensor input = find_tensor(stored, "transformer.wte.weight");
  const Tensor output = find_tensor(stored, "transformer.lm_head.weight");
  if (output && !input) stored.push_back({"transformer.wte.weight", output});
  if (output && input && (output.shape() != input.shape() || sum(not_equal(output, input)).item() > 0)) {
    fail("lm_head.weight differs from wte.weight, but heed's GPT-2 uses one table for both");
  }
}

Gpt2 build(const Gpt2Config& config, NamedTensors& stored, DType dtype) {
  if (config.layers > std::ssize(stored))
    fail("config.json calls for {} layers, but there are only {} tensors", config.layers, stored.size());
  const detail::TensorNames names = tensor_names(config);
  for (auto& [name, tensor] : stored) {
    if (!name.starts_with("transformer.")) name.insert(0, "transformer.");
    const bool holds_no_weights =
        name.ends_with(".attn.bias") || name.ends_with(".attn.masked_bias") || name.ends_with(".lm_head.weight");
    if (!names.knows(name) && !holds_no_weights)
      fail("the tensor {} has no place in the model that config.json describes", name);
  }
  tie_output_table(stored);
  return Gpt2(config,
              Builder(kDefaultSeed, dtype, [names, stored = &stored](const std::string& path, const Shape& shape) {
                return names.from_stored(*stored, path, shape);
              }));
}

}  // namespace

Gpt2 load_gpt2(const std::filesystem::path& folder, DType dtype) {
  const ConfigFile file(folder / "config.json");
  NamedTensors stored = load_safetensors(folder / "model.safetensors").tensors;
  try {
    Gpt2 model = build(read_config(file), stored, dtype);
    model.set_training(false);
    return model;
  } catch (const Error& error) {
    fail("cannot load {}: {}", folder.string(), error.what());
  }
}

void save_gpt2(const Gpt2& model, const std::filesystem::path& folder) {
  NamedTensors parameters = model.parameters();
  if (!model.path().empty()) {
    for (NamedTensor& parameter : parameters) parameter.name.erase(0, model.path().size() + 1);
  }
  std::error_code error;
  if (std::filesystem::create_directories(folder, error); error)
    fail("cannot make the folder {}: {}", folder.string(), error.message());
  save_safetensors(folder / "model.safetensors", {to_checkpoint_names(model.config(), parameters)});
  write_config(model.config()).save(folder / "config.json");
}

NamedTensors to_checkpoint_names(const Gpt2Config& config, const NamedTensors& tensors) {
  return tensor_names(config).to_stored(tensors);
}

}  // namespace heed::nn
