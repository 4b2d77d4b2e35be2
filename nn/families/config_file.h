// A model's config.json. A family describes its keys once, with bind(), which serves for reading and for writing.
#pragma once

#include <heed/autograd/error.h>
#include <heed/autograd/io/json.h>

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace heed::nn {

inline constexpr int64_t kMostLabels = 100'000;

std::vector<std::string> numbered_labels(int64_t count);  // LABEL_0 and so on, as `transformers` names them

// A setting's value, and how config.json spells it.
template <typename T>
struct Spelling {
  T value;
  std::string_view text;
};

class ConfigFile {
 public:
  ConfigFile() = default;                                                    // to write
  explicit ConfigFile(const std::filesystem::path& file);                    // to read
  explicit ConfigFile(Json keys, std::string_view source = "config.json");   // to read; an error names `source`
  static std::vector<ConfigFile> list(const std::filesystem::path& file);    // to read a list of objects
  static ConfigFile with_no_keys() { return ConfigFile(Json::object({})); }  // to read
  const Json& json() const { return json_; }
  void save(const std::filesystem::path& file) const;

  // Writes `value` under `key`, or reads it from there. A key that is absent or null leaves it as it is.
  // T is bool, int64_t, double, std::string or a list of strings.
  template <typename T>
  void bind(const std::string& key, T& value);
  void bind_if_not(const std::string& key, std::optional<double>& value, double usual);  // none stands for `usual`
  void bind_token(const std::string& key, int32_t& id);  // -1 is null; of a list, the last
  void bind_size(const std::string& key, int64_t& size, int64_t if_zero);
  void bind_heads(const std::string& key, int64_t& heads);  // under a family's own key
  void bind_labels(std::vector<std::string>& labels);

  template <typename T, size_t kCount>
  void bind(const std::string& key, T& value, const Spelling<T> (&choices)[kCount]) {
    std::string text;
    for (const Spelling<T>& choice : choices) text = text.empty() && choice.value == value ? choice.text : text;
    bind(key, text);
    for (const Spelling<T>& choice : choices) {
      if (choice.text == text) return void(value = choice.value);
    }
    fail("{} is \"{}\", which heed does not implement", key, text);
  }

  // A setting of which heed implements only this value. `meaning` says what another would ask for.
  template <typename T>
  void require(const std::string& key, const T& expected, std::string_view meaning = {}) {
    T value = expected;
    bind(key, value);
    if (value == expected) return;
    fail("{} is {}{}, which heed does not implement", key, value, meaning.empty() ? "" : fmt::format(" ({})", meaning));
  }

  bool is_read() const { return reading_; }
  bool has(const std::string& key) const { return !json_[key].is_null(); }
  ConfigFile object(const std::string& key) const;  // to read; one that is absent has no keys
  void set_object(const std::string& key, const ConfigFile& object) { json_.set(key, object.json_); }
  // The strings of an object, by their keys.
  std::map<std::string, std::string> strings_in(const std::string& key) const;

  // A key that only other tools read.
  template <typename T>
  void tell(const std::string& key, T value) {
    if (!reading_) bind(key, value);
  }

 private:
  Json json_ = Json::object({});
  bool reading_ = false;
};

}  // namespace heed::nn
