// Messages in the user's language. As with gettext, each is looked up by its English text, and stays English if it has
// no translation.
#pragma once

#include <fmt/format.h>

#include <map>
#include <string>
#include <string_view>

namespace heed {

// For the whole process: call it before any other thread runs.
void set_translations(std::map<std::string, std::string, std::less<>> by_english);

std::string_view translated(std::string_view english);
inline const char* translated(const char* english) { return translated(std::string_view(english)).data(); }

// fmt::format, for people.
template <typename... Args>
std::string tr(fmt::format_string<Args...> english, Args&&... args) {  // NOLINT(*-missing-std-forward)
#if FMT_VERSION >= 120000  // it deprecates the conversion, and fmt 9 has no get()
  const fmt::string_view given = english.get();
#else
  const fmt::string_view given = english;
#endif
  return fmt::vformat(translated(std::string_view(given.data(), given.size())), fmt::make_format_args(args...));
}

}  // namespace heed
