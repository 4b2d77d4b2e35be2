#include <heed/autograd/io/files.h>
#include <heed/nn/families/config_file.h>

#include <algorithm>
#include <cmath>

namespace heed::nn {
namespace {

std::string_view type_name(const Json& value) {
  constexpr std::string_view kNames[] = {"null", "boolean", "number", "string", "array", "object"};
  return kNames[static_cast<int>(value.kind)];
}

bool holds_only_strings(const Json& value) {
  return std::ranges::all_of(value.items, [](const Json& item) { return item.kind == Json::Kind::string; });
}

}  // namespace

ConfigFile::ConfigFile(const std::filesystem::path& file) : ConfigFile(Json::read(file), file.string()) {}

ConfigFile::ConfigFile(Json keys, std::string_view source) : json_(std::move(keys)), reading_(true) {
  if (json_.kind != Json::Kind::object) fail("{}: expected a JSON object, got {}", source, type_name(json_));
}

std::vector<ConfigFile> ConfigFile::list(const std::filesystem::path& file) {
  Json all = Json::read(file);
  if (all.kind != Json::Kind::list) fail("{}: expected a JSON array, got {}", file.string(), type_name(all));
  std::vector<ConfigFile> objects;
  objects.reserve(all.items.size());
  for (Json& item : all.items) objects.emplace_back(std::move(item), file.string());
  return objects;
}

void ConfigFile::save(const std::filesystem::path& file) const { replace_file(file, json_.indented()); }

template <typename T>
void ConfigFile::bind(const std::string& key, T& value) {
  const Json example = T();
  if (!reading_) json_.set(key, value);
  const Json& entry = json_[key];
  if (entry.is_null()) return;
  constexpr bool is_whole = std::is_same_v<T, int64_t>;
  if (is_whole ? !entry.is_whole() : entry.kind != example.kind)
    fail("expected {} to be of the type {}, got {}", key, is_whole ? "whole number" : type_name(example),
         entry.kind == Json::Kind::number ? entry.scalar : type_name(entry));
  // So the product of any two fits in 64 bits.
  if (is_whole && std::abs(entry.number()) > INT32_MAX)
    fail("{} is {}, but no size or id may pass {}", key, entry.scalar, INT32_MAX);
  if (!holds_only_strings(entry)) fail("expected {} to be a list of strings", key);
  if constexpr (std::is_same_v<T, bool>) {
    value = entry.scalar == "true";
  } else if constexpr (std::is_arithmetic_v<T>) {
    value = static_cast<T>(entry.number());
  } else if constexpr (std::is_same_v<T, std::string>) {
    value = entry.scalar;
  } else {
    value.clear();
    for (const Json& item : entry.items) value.push_back(item.scalar);
  }
}
template void ConfigFile::bind(const std::string&, bool&);
template void ConfigFile::bind(const std::string&, int64_t&);
template void ConfigFile::bind(const std::string&, double&);
template void ConfigFile::bind(const std::string&, std::string&);
template void ConfigFile::bind(const std::string&, std::vector<std::string>&);

ConfigFile ConfigFile::object(const std::string& key) const {
  return has(key) ? ConfigFile(json_[key], key) : with_no_keys();
}

std::map<std::string, std::string> ConfigFile::strings_in(const std::string& key) const {
  const Json& entry = json_[key];
  if (entry.kind != Json::Kind::object || !holds_only_strings(entry))
    fail("expected {} to be an object of strings", key);
  std::map<std::string, std::string> strings;
  for (const Json& item : entry.items) strings[item.key] = item.scalar;
  return strings;
}

void ConfigFile::bind_if_not(const std::string& key, std::optional<double>& value, double usual) {
  double number = value.value_or(usual);
  bind(key, number);
  value = number == usual ? std::nullopt : std::optional(number);
}

void ConfigFile::bind_token(const std::string& key, int32_t& id) {
  if (const Json& list = json_[key]; list.kind == Json::Kind::list && !list.items.empty())
    json_.set(key, Json(list.items.back()));
  int64_t wide = reading_ && json_.find(key) != nullptr && !has(key) ? -1 : id;
  bind(key, wide);
  if (wide < -1) fail("expected {} to be a token's id, got {}", key, wide);
  if (wide < 0 && !reading_) json_.set(key, {});
  id = static_cast<int32_t>(wide);
}

void ConfigFile::bind_size(const std::string& key, int64_t& size, int64_t if_zero) {
  if (!reading_ && size == 0) size = if_zero;
  bind(key, size);
}

// `transformers` lets the common key override a family's own, and no tensor's shape would show the difference.
void ConfigFile::bind_heads(const std::string& key, int64_t& heads) {
  bind(key, heads);
  if (reading_) bind("num_attention_heads", heads);
}

void ConfigFile::bind_labels(std::vector<std::string>& labels) {
  if (!reading_ && labels.empty()) return;
  if (!reading_) {
    Json names;
    std::map<std::string, size_t> ids;
    for (size_t id = 0; id < labels.size(); ++id) {
      names.add(std::to_string(id), labels[id]);
      ids[labels[id]] = id;
    }
    json_.set("id2label", std::move(names));
    return json_.set("label2id", ids);
  }
  if (!has("id2label")) {
    int64_t count = std::ssize(labels);
    bind("num_labels", count);
    if (count < 0 || count > kMostLabels) fail("expected num_labels to be from 0 to {}, got {}", kMostLabels, count);
    labels = numbered_labels(count);
    return;
  }
  const std::map<std::string, std::string> names = strings_in("id2label");
  labels.resize(names.size());
  for (size_t id = 0; id < labels.size(); ++id) {
    const auto name = names.find(std::to_string(id));
    if (name == names.end()) fail("id2label has no name for label {}", id);
    labels[id] = name->second;
  }
}

std::vector<std::string> numbered_labels(int64_t count) {
  std::vector<std::string> labels(count);
  for (int64_t id = 0; id < count; ++id) labels[id] = fmt::format("LABEL_{}", id);
  return labels;
}

}  // namespace heed::nn
