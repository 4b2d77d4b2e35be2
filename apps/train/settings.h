// Everything that decides a run's result, apart from its data. Each setting is a flag of `heed train`.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace heed::train {

// What is left empty is chosen to suit the data.
struct Settings {
  std::optional<std::string> recipe = {}, from = {};
  std::optional<int64_t> lora = {};  // the adapters' rank

  std::optional<std::string> tokenizer = {};
  std::optional<int64_t> vocab = {};
  std::optional<std::string> letter_case = {};

  std::optional<int64_t> layers = {}, heads = {}, width = {}, context = {};
  std::optional<double> dropout = {};
  std::optional<std::string> norm = {}, positions = {}, activation = {};

  std::optional<int64_t> batch = {}, accumulate = {};
  std::optional<double> short_windows = {}, aligned_windows = {};  // of a GPT on text
  std::optional<int64_t> copy_steps = {};                          // likewise
  std::optional<std::string> optimizer = {};
  std::optional<double> lr = {}, weight_decay = {};
  std::optional<int64_t> warmup = {}, decay_start = {}, decay_steps = {};

  // Of a classifier or a tagger.
  std::optional<std::string> class_weights = {};
  std::optional<double> token_dropout = {}, label_smoothing = {}, adversarial = {};
  bool freeze = false;
  std::optional<int64_t> head_rows = {}, folds = {};  // of a classifier, with `from`

  std::optional<int64_t> steps = {};  // if it is set, `epochs` has no say
  std::optional<double> epochs = {}, time = {};
  std::optional<int64_t> valid_every = {}, patience = {}, seed = {};
  std::optional<int64_t> plateau = {};

  bool has_adapters() const { return lora > 0; }
  bool is_modern() const { return recipe == "modern"; }
};

}  // namespace heed::train
