// The one table of settings, which the command line, the checks and the checkpoint all read.
#pragma once

#include <heed/apps/train/settings.h>
#include <heed/autograd/error.h>

#include <charconv>
#include <limits>
#include <variant>
#include <vector>

namespace heed::train {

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

// Those that are set, as they are typed. A switch has no value.
struct TypedSetting {
  std::string_view flag;
  std::optional<std::string> value;
};
std::vector<TypedSetting> as_typed(Settings settings);

// The first that is set of those that only a GPT on running text takes; or null.
inline const char* flag_for_running_text(const Settings& given) {
  if (given.short_windows) return "--short-windows";
  return given.aligned_windows ? "--aligned-windows" : given.copy_steps ? "--copy-steps" : nullptr;
}

// Fails on the first value that is out of range, or that contradicts another.
void check_settings(Settings settings);

// Fails if `given` sets anything otherwise than `fixed` does, and names each difference between `problem` and `remedy`.
void check_agreement(Settings given, Settings fixed, std::string_view problem, std::string_view remedy);

// Reads back what fmt wrote, exactly. `what` names the number in an error.
template <typename T>
T parse_number(const std::string& text, std::string_view what) {
  T number{};
  const char* const last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data(), last, number);
  if (error != std::errc() || end != last) fail("{}: expected a number, got \"{}\"", what, text);
  return number;
}

}  // namespace heed::train
