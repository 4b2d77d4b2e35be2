// Everything that decides a run's result, apart from its data. Each setting is a flag of `heed train`.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace heed::train {

// What is left empty is picked to suit the data.
struct Settings {
  std::optional<std::string> recipe = {}, from = {};

  std::optional<std::string> tokenizer = {};
  std::optional<int64_t> vocab = {};
  std::optional<std::string> letter_case = {};

  std::optional<int64_t> layers = {}, heads = {}, width = {}, context = {};
  std::optional<double> dropout = {};
  std::optional<std::string> norm = {}, positions = {}, activation = {};

  std::optional<int64_t> batch = {}, accumulate = {};
  std::optional<double> short_windows = {};  // of a GPT on text
  std::optional<std::string> optimizer = {};
  std::optional<double> lr = {}, weight_decay = {};
  std::optional<int64_t> warmup = {}, decay_start = {}, decay_steps = {};

  // Of a classifier or a tagger.
  std::optional<std::string> class_weights = {};
  std::optional<double> token_dropout = {}, label_smoothing = {}, adversarial = {};
  bool freeze = false;

  std::optional<int64_t> steps = {};  // if it is set, `epochs` has no say
  std::optional<double> epochs = {}, time = {};
  std::optional<int64_t> valid_every = {}, patience = {}, seed = {};

  bool is_modern() const { return recipe == "modern"; }
};

// One member of a Settings, with its flag and the values that it may take.
struct Setting {
  std::string_view flag, heading, help;
  std::variant<std::optional<int64_t>*, std::optional<double>*, std::optional<std::string>*, bool*> value;
  double least = 0;
  double most = std::numeric_limits<double>::infinity();
  std::vector<std::string> words = {};  // if there are none, any text will do

  std::string text() const;  // as it is typed; empty if it is not set, and "on" for a switch
  void parse(const std::string& text) const;
};

inline constexpr std::string_view kLabellingHeading = "A classifier or a tagger";

std::vector<Setting> list_settings(Settings& settings);

// Fails on the first value that is out of range, or that contradicts another.
void check_settings(Settings settings);

// Fails if `given` sets anything otherwise than `fixed` does, and names each difference between `problem` and `remedy`.
void check_agreement(Settings given, Settings fixed, std::string_view problem, std::string_view remedy);

}  // namespace heed::train
