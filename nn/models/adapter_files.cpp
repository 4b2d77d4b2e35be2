#include <heed/autograd/io/files.h>
#include <heed/autograd/io/safetensors.h>
#include <heed/autograd/ops.h>
#include <heed/autograd/print.h>
#include <heed/nn/families/config_keys.h>
#include <heed/nn/families/tensor_names.h>
#include <heed/nn/models/adapter_files.h>

#include <cmath>
#include <cstring>
#include <set>

namespace heed::nn {
namespace {

constexpr std::string_view kWrapper = "base_model.model.", kLoraA = ".lora_A.weight", kLoraB = ".lora_B.weight";
constexpr const char* kOwnConfig = "heed_config";  // in the metadata. PEFT has no place for the names of labels

std::string without_last_name(const std::string& path) { return path.substr(0, path.rfind('.')); }

// "model.layers.3.mlp.up_proj" is "mlp.up_proj" in every layer.
std::string name_within_layer(const std::string& module) {
  return module.substr(module.find('.', module.find_first_of("0123456789")) + 1);
}

Json peft_task_of(const Config& config) {
  if (config.head == HeadKind::classifier) return "SEQ_CLS";
  if (config.head == HeadKind::tagger) return "TOKEN_CLS";
  if (config.head != HeadKind::next_token) return {};
  return config.body() == BodyKind::decoder ? "CAUSAL_LM" : "SEQ_2_SEQ_LM";
}

kernel::Adapter adapter_of(const NamedTensors& parameters, const std::string& weight, const LoraOptions& lora) {
  if (lora.rank == 0 || !weight.ends_with(".weight")) return {};
  const std::string at = without_last_name(weight) + ".adapter.";
  return {find_tensor(parameters, at + "a"), find_tensor(parameters, at + "b"), lora.alpha / lora.rank};
}

// Where several weights are stored as one, their adapters become one of that many times the rank: the As lie one below
// the other, and the Bs along the diagonal.
kernel::Adapter joined_adapter(const std::vector<kernel::Adapter>& parts) {
  std::vector<Tensor> rows;
  for (size_t i = 0; i < parts.size(); ++i) {
    std::vector<Tensor> row(parts.size(), zeros(parts[i].b.shape()));
    row[i] = parts[i].b;
    rows.push_back(concat(row, 1));
  }
  return {concat(transformed(parts, &kernel::Adapter::a)), concat(rows)};
}

Safetensors read_adapter_weights(const std::filesystem::path& folder) {
  if (!std::filesystem::exists(folder / kAdapterWeightsName) && std::filesystem::exists(folder / "adapter_model.bin"))
    fail("its weights are only in adapter_model.bin, pickled; save it again with PEFT, which writes {}",
         kAdapterWeightsName);
  return load_safetensors(folder / kAdapterWeightsName);
}

}  // namespace

bool is_of_adapter(const std::string& parameter) { return without_last_name(parameter).ends_with(".adapter"); }

Tensor with_adapter_merged(const NamedTensor& weight, const NamedTensors& parameters, const LoraOptions& lora) {
  const kernel::Adapter adapter = adapter_of(parameters, weight.name, lora);
  return adapter.a ? merged(weight.tensor, adapter) : weight.tensor;
}

void save_adapter(const Model& model, const std::string& base, const std::filesystem::path& folder) {
  const LoraOptions lora = model.lora();
  if (lora.rank == 0) fail("cannot save {}: the model has no adapters", folder.string());
  const NoGrad no_grad;
  const TensorNames names(model.config());
  const NamedTensors parameters = model.parameters();
  Safetensors contents{{}, {{kOwnConfig, to_config_file(model.config()).json().text()}}};
  NamedTensors adapted;
  std::set<std::string> targets, whole;
  for (const Parameter& parameter : model.describe_parameters()) {
    if (adapter_of(parameters, parameter.name, lora).a) adapted.push_back({parameter.name, parameter.tensor});
    if (!parameter.trains || !parameter.in_head) continue;
    const std::string name = names.find(parameter.name).name;
    contents.tensors.push_back({fmt::format("{}{}", kWrapper, name), parameter.tensor});
    // PEFT always wraps a module of this name, and cannot wrap its parts too.
    whole.insert(name.starts_with("classifier.") ? "classifier" : without_last_name(name));
  }
  std::map<std::string, int64_t> ranks;
  std::map<std::string, double> alphas;
  bool transposed = false;
  for (const auto& [where, weights] : names.group(adapted)) {
    const kernel::Adapter adapter = joined_adapter(
        transformed(weights, [&](const NamedTensor& weight) { return adapter_of(parameters, weight.name, lora); }));
    const std::string module = without_last_name(where.name), target = name_within_layer(module);
    contents.tensors.push_back({fmt::format("{}{}{}", kWrapper, module, kLoraA), adapter.a});
    contents.tensors.push_back({fmt::format("{}{}{}", kWrapper, module, kLoraB), adapter.b});
    targets.insert(target);
    if (where.parts > 1) ranks[target] = lora.rank * where.parts, alphas[target] = lora.alpha * where.parts;
    transposed = where.transposed;
  }
  const Json config =
      Json::object({{"peft_type", "LORA"},
                    {"task_type", peft_task_of(model.config())},
                    {"base_model_name_or_path", base},
                    {"r", lora.rank},
                    {"lora_alpha", lora.alpha},
                    {"rank_pattern", ranks},
                    {"alpha_pattern", alphas},
                    {"target_modules", std::vector(targets.begin(), targets.end())},
                    {"modules_to_save", whole.empty() ? Json() : Json(std::vector(whole.begin(), whole.end()))},
                    {"fan_in_fan_out", transposed},
                    {"inference_mode", true}});
  std::filesystem::create_directories(folder);
  save_safetensors(folder / kAdapterWeightsName, contents);
  replace_file(folder / kAdapterConfigName, config.indented());
}

StoredAdapter::StoredAdapter(const std::filesystem::path& folder)
    : folder_(folder), file_(folder / kAdapterConfigName) {
  naming_file((folder / kAdapterConfigName).string(), [&] {
    file_.require<std::string>("peft_type", "LORA");
    file_.bind("base_model_name_or_path", base_);
    file_.bind("task_type", task_);
    if (base_.empty()) fail("base_model_name_or_path is empty; set it to the model that the adapter was trained on");
    const JsonView keys(file_.json());
    for (const char* key : {"use_dora", "use_qalora", "lora_bias"}) keys[key].allow({false});
    for (const char* key : {"layer_replication", "trainable_token_indices", "alora_invocation_tokens", "arrow_config",
                            "target_parameters"})
      if (!keys[key].json().items.empty()) keys[key].refuse();
    keys["init_lora_weights"].allow({true, false, "gaussian", "eva", "orthogonal"});  // others change the base too
  });
}

void StoredAdapter::adapt(ConfigFile& config) const {
  const Safetensors contents = read_adapter_weights(folder_);
  if (const auto own = contents.metadata.find(kOwnConfig); own != contents.metadata.end()) {
    config = ConfigFile(Json::parse(own->second, kOwnConfig));
    return;
  }
  if (task_ != "SEQ_CLS" && task_ != "TOKEN_CLS") return;
  Config model = read_config(config, task_ == "SEQ_CLS" ? HeadKind::classifier : HeadKind::tagger);
  const Tensor last =
      find_tensor(contents.tensors, fmt::format("{}{}.weight", kWrapper, model.family->head(model).projection));
  if (!last || last.rank() != 2 || last.shape(0) > kMostLabels || last.shape(0) == std::ssize(model.labels)) return;
  model.labels = numbered_labels(last.shape(0));
  if (model.labels.size() == 1) model.problem = ProblemType::regression;
  config = ConfigFile(to_config_file(model).json());
}

// Of PEFT's patterns, those that are the plain end of a name.
double StoredAdapter::scale_of(const std::string& module, int64_t rank) const {
  const JsonView keys(file_.json());
  double alpha = keys["lora_alpha"].absent() ? 8 : keys["lora_alpha"].number();
  for (const Json& entry : keys["alpha_pattern"].json().items) {
    if (entry.key.find_first_of("*+?|()[]^$\\") != std::string::npos) keys["alpha_pattern"].refuse();
    if (!("." + module).ends_with("." + entry.key)) continue;
    alpha = keys["alpha_pattern"].item(entry).number();
    break;
  }
  return alpha / (keys["use_rslora"].flag_or(false) ? std::sqrt(rank) : static_cast<double>(rank));
}

void StoredAdapter::merge_into(std::map<std::string, Tensor>& stored, const TensorNames& names) const {
  const NamedTensors tensors = read_adapter_weights(folder_).tensors;
  std::map<std::string, Tensor> factors;
  for (const auto& [full_name, values] : tensors) {
    std::string name = full_name.substr(full_name.starts_with(kWrapper) ? kWrapper.size() : 0);
    if (const size_t at = name.find(".base_layer."); at != std::string::npos)
      name.erase(at, std::strlen(".base_layer"));
    if (name.ends_with(kLoraA) || name.ends_with(kLoraB)) {
      factors[name] = values;
    } else if (name.find(".lora_") != std::string::npos) {
      fail("the adapter's tensor {} is of a kind that heed does not implement", full_name);
    } else {
      stored[names.usual_name(name)] = values;  // a module that was trained whole
    }
  }
  for (const auto& [name, factor] : factors) {
    const std::string module = name.substr(0, name.size() - kLoraA.size());
    const auto other = factors.find(module + std::string(name.ends_with(kLoraA) ? kLoraB : kLoraA));
    if (other == factors.end()) fail("the adapter has {}, but not its other factor", name);
    if (name.ends_with(kLoraB)) continue;
    const std::string weight_name = names.usual_name(module + ".weight");
    // A table that also gives the logits is stored once.
    if (!stored.contains(weight_name) && names.is_output_table(weight_name) && stored.contains(names.tokens()))
      stored[weight_name] = stored[names.tokens()];
    const auto weight = stored.find(weight_name);
    if (weight == stored.end()) fail("the adapter changes {}, which {} does not have", module, base_);
    const bool transposed = names.is_transposed(weight_name) && weight->second.rank() == 2;
    const Tensor a = factor, b = other->second, w = transposed ? transpose(weight->second) : weight->second;
    if (a.rank() != 2 || b.rank() != 2 || a.shape(0) != b.shape(1) || a.shape(0) == 0 ||
        w.shape() != Shape{b.shape(0), a.shape(1)}) {
      fail("the adapter's factors for {} have the shapes {} and {}, which do not fit {} in {}", module,
           to_string(a.shape()), to_string(b.shape()), to_string(w.shape()), base_);
    }
    const Tensor sum = merged(w, {cast(a, DType::f32), cast(b, DType::f32), scale_of(module, a.shape(0))});
    weight->second = transposed ? transpose(sum) : sum;
  }
}

}  // namespace heed::nn
