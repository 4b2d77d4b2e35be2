#include <heed/autograd/translation.h>

namespace heed {
namespace {

std::map<std::string, std::string, std::less<>>& translations() {
  static std::map<std::string, std::string, std::less<>> by_english;
  return by_english;
}

}  // namespace

void set_translations(std::map<std::string, std::string, std::less<>> by_english) {
  translations() = std::move(by_english);
}

std::string_view translated(std::string_view english) {
  const auto found = translations().find(english);
  return found == translations().end() ? english : found->second;
}

}  // namespace heed
