// A model's config.json.
#pragma once

#include <heed/autograd/error.h>

#include <nlohmann/json_fwd.hpp>

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace heed::nn::detail {

// A setting's value, and how config.json spells it.
template <typename T>
struct Spelling {
  T value;
  std::string_view text;
};

class ConfigFile {
 public:
  ConfigFile();
  explicit ConfigFile(const std::filesystem::path& file);
  void save(const std::filesystem::path& file) const;

  // T is bool, int64_t, double or std::string. A key that is absent or null gives `fallback`.
  template <typename T>
  T get(const std::string& key, const T& fallback) const;
  template <typename T>
  void set(const std::string& key, const std::optional<T>& value);  // also a list of strings; nothing is null

  template <typename T, size_t kCount>
  T get_choice(const std::string& key, const Spelling<T> (&choices)[kCount]) const {  // the first is the default
    const auto text = get<std::string>(key, std::string(choices[0].text));
    for (const Spelling<T>& choice : choices) {
      if (choice.text == text) return choice.value;
    }
    fail("{} is \"{}\", which heed does not implement", key, text);
  }

  template <typename T, size_t kCount>
  void set_choice(const std::string& key, const Spelling<T> (&choices)[kCount], T value) {
    for (const Spelling<T>& choice : choices) {
      if (choice.value == value) return set<std::string>(key, std::string(choice.text));
    }
  }

 private:
  std::shared_ptr<nlohmann::json> json_;
};

}  // namespace heed::nn::detail
