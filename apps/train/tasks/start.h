// Where a run starts from: its checkpoint, the model of --from, or nothing.
#pragma once

#include <heed/apps/train/tasks/kind.h>

namespace heed::train {

// A checkpoint's notes, beside those of the tokenizer's two files.
inline constexpr const char *kConfigNote = "config.json", *kGenerationNote = "generation_config";
inline constexpr const char *kLogitsBiasNote = "logits_bias", *kInheritanceNote = "inheritance";

struct Start {
  Settings settings;  // with the shape of the model, if its weights exist
  data::Tokenizer tokenizer;
  nn::Config config;          // with a context of 0, if that is for the settings to say
  NamedTensors weights = {};  // a parameter that they lack starts fresh
  std::string generation_config = {};
  std::string inheritance = {};                            // which weights --from gave, for people
  bool has_new_labels = false, has_pooling_layer = false;  // of a classifier, with --from

  bool has_context() const { return config.context > 0; }
};

// `learn_tokenizer` is for a fresh model, and chooses its own settings. `labels` are sorted.
Start find_start(const Request& request, const std::function<data::Tokenizer(Settings&)>& learn_tokenizer,
                 const std::vector<std::string>& labels = {});

// `config`, with what the settings say of a model.
nn::Config with_settings(nn::Config config, const Settings& settings);

// Lets a table be read with the labels of the run that is resumed, if there is one.
void recall_labels(const Request& request, data::TableOptions& options);

}  // namespace heed::train
