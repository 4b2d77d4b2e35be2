// A family is a body with its own options, and the way that `transformers` stores it. Each is one file in this folder,
// and one row in registry.cpp.
#pragma once

#include <heed/nn/families/config_file.h>
#include <heed/nn/models/config.h>

#include <span>

namespace heed::nn {

// A module's name in model.safetensors, and its path here. "#" stands for a layer's number. Modules that share a stored
// name lie one below the other, in the order of their rows. A row for a module that the model lacks does no harm.
struct StoredName {
  std::string stored, path;
  bool transposed = false;  // its weight is stored as [in, out]
};
using StoredNames = std::vector<StoredName>;

struct Family {
  std::string_view type;        // config.json's model_type
  std::string_view title;       // for people
  std::string_view class_name;  // in `transformers`, before the head's ending
  std::string_view prefix;      // of the body's stored names
  BodyKind body;
  void (*options)(Config&);            // those that make a model one of this family
  void (*published)(Config&);          // what `transformers` takes for the keys that a config.json leaves out
  void (*keys)(ConfigFile&, Config&);  // for reading and for writing
  StoredNames (*names)(const Config&);
  HeadLayout (*head)(const Config&);
  void (*layer)(BlockConfig&, const Config&, int64_t index) = nullptr;  // options that depend on the depth or the sizes
  std::span<const std::string_view> spare = {};  // a stored tensor with one of these in its name may go unused
  std::string_view own_type = {};                // see to_config_file(); "heed-" and `type` if it is empty
};

std::span<const Family* const> families();

inline std::string own_type_of(const Family& family) {
  return family.own_type.empty() ? fmt::format("heed-{}", family.type) : std::string(family.own_type);
}

// The paths of a head's dense layer and of its norm.
struct HeadPaths {
  const char *dense, *norm;
};
inline HeadPaths head_paths(HeadKind head) {
  return traits_of(head).answers_per_text ? HeadPaths{"pooler", "pooler_norm"}
                                          : HeadPaths{"predictions.transform", "predictions.norm"};
}

// For the families' `published` and `keys`.

inline void set_sizes(Config& config, int64_t vocabulary, int64_t context, int64_t layers, int64_t heads, int64_t width,
                      int64_t hidden) {
  config.vocabulary = vocabulary, config.context = context, config.layers = layers;
  config.heads = heads, config.width = width, config.hidden = hidden;
}

inline void bind_usual_sizes(ConfigFile& file, Config& config) {
  file.bind("num_hidden_layers", config.layers);
  file.bind("num_attention_heads", config.heads);
  file.bind("hidden_size", config.width);
  file.bind_size("intermediate_size", config.hidden, config.hidden_width());
}

inline constexpr Spelling<Activation> kActivations[] = {
    {Activation::gelu_tanh, "gelu_new"}, {Activation::gelu_tanh, "gelu_pytorch_tanh"},
    {Activation::gelu, "gelu"},          {Activation::relu, "relu"},
    {Activation::silu, "silu"},          {Activation::tanh, "tanh"},
    {Activation::none, "linear"}};
inline constexpr Spelling<Norm> kNorms[] = {{Norm::pre, "pre"}, {Norm::post, "post"}};
inline constexpr Spelling<Positions> kPositions[] = {{Positions::learned, "learned"},
                                                     {Positions::sinusoidal, "sinusoidal"},
                                                     {Positions::relative, "relative"},
                                                     {Positions::rotary, "rotary"},
                                                     {Positions::none, "none"}};

// Keys that give biases to some of the linear layers each. heed has one switch for all.
void bind_biases(ConfigFile& file, const std::vector<std::string>& keys, bool& bias);
// `key` holds it in older files. Newer ones have it in rope_parameters, and there perhaps under a type of layer.
void bind_rotary_base(ConfigFile& file, const std::string& key, double& base, const std::string& layer_type = "",
                      RotaryScaling* scaling = nullptr);

}  // namespace heed::nn
