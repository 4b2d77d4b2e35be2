#include <heed/autograd/files.h>
#include <heed/nn/detail/config_file.h>

#include <nlohmann/json.hpp>

namespace heed::nn::detail {

ConfigFile::ConfigFile() : json_(std::make_shared<nlohmann::json>(nlohmann::json::object())) {}

ConfigFile::ConfigFile(const std::filesystem::path& file) : ConfigFile() {
  try {
    *json_ = nlohmann::json::parse(read_file(file));
  } catch (const nlohmann::json::exception& error) {
    fail("{} is not valid JSON: {}", file.string(), error.what());
  }
  if (!json_->is_object()) fail("{}: expected a JSON object, got {}", file.string(), json_->type_name());
}

void ConfigFile::save(const std::filesystem::path& file) const { replace_file(file, json_->dump(2) + "\n"); }

template <typename T>
T ConfigFile::get(const std::string& key, const T& fallback) const {
  const auto found = json_->find(key);
  if (found == json_->end() || found->is_null()) return fallback;
  const nlohmann::json example = fallback;
  const bool fits = example.is_number_integer() ? found->is_number_integer()
                    : example.is_number()       ? found->is_number()
                                                : found->type() == example.type();
  if (!fits)
    fail("expected {} to be a {} such as {}, got a {}", key,
         example.is_number_integer() ? "whole number" : example.type_name(), example.dump(), found->type_name());
  return found->get<T>();
}

template <typename T>
void ConfigFile::set(const std::string& key, const std::optional<T>& value) {
  (*json_)[key] = value ? nlohmann::json(*value) : nlohmann::json();
}

template bool ConfigFile::get(const std::string&, const bool&) const;
template int64_t ConfigFile::get(const std::string&, const int64_t&) const;
template double ConfigFile::get(const std::string&, const double&) const;
template std::string ConfigFile::get(const std::string&, const std::string&) const;
template void ConfigFile::set(const std::string&, const std::optional<bool>&);
template void ConfigFile::set(const std::string&, const std::optional<int64_t>&);
template void ConfigFile::set(const std::string&, const std::optional<double>&);
template void ConfigFile::set(const std::string&, const std::optional<std::string>&);
template void ConfigFile::set(const std::string&, const std::optional<std::vector<std::string>>&);

}  // namespace heed::nn::detail
