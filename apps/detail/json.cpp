#include <heed/apps/detail/json.h>

#include <nlohmann/json.hpp>

namespace heed::apps {
namespace {

std::string dump(const nlohmann::json& value) {
  return value.dump(-1, ' ', /*ensure_ascii=*/false, nlohmann::json::error_handler_t::replace);
}

}  // namespace

Json::Json(std::string_view text) : text_(dump(text)) {}

Json::Json(double number) : text_(dump(number)) {}

Json Json::array(const std::vector<Json>& items) {
  Json array;
  for (const Json& item : items) array.text_ += (array.text_.empty() ? "" : ", ") + item.text_;
  array.text_ = '[' + array.text_ + ']';
  return array;
}

Json Json::object(const std::vector<JsonField>& fields) {
  Json object;
  for (const auto& [key, value] : fields)
    object.text_ += (object.text_.empty() ? "" : ", ") + dump(key) + ": " + value.text_;
  object.text_ = '{' + object.text_ + '}';
  return object;
}

}  // namespace heed::apps
