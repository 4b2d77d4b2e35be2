#include <heed/apps/explain/detail/assets.h>
#include <heed/apps/explain/language.h>
#include <heed/autograd/io/json.h>
#include <heed/autograd/translation.h>

#include <cstdlib>

namespace heed::explain {
namespace {

Language chosen_language = Language::en;

}  // namespace

void use_language(Language language) {
  std::map<std::string, std::string, std::less<>> by_english;
  if (language == Language::vi) {
    Json messages = Json::parse(detail::asset("texts/messages.vi.json"));
    for (Json& message : messages.items) by_english.emplace(std::move(message.key), std::move(message.scalar));
  }
  set_translations(std::move(by_english));
  chosen_language = language;
}

Language language_in_use() { return chosen_language; }

Language language_of_locale() {
  for (const char* variable : {"LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"}) {
    const char* value = std::getenv(variable);
    const std::string_view locale = value ? value : "";
    if (!locale.empty()) return locale.substr(0, locale.find_first_of("_.:@-")) == "vi" ? Language::vi : Language::en;
  }
  return Language::en;
}

}  // namespace heed::explain
