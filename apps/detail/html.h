#pragma once

#include <string>
#include <string_view>

namespace heed::apps {

// Safe between tags and within a quoted attribute. All text from the user's files passes through here.
inline std::string escape(std::string_view text) {
  std::string safe;
  for (const char c : text) {
    const bool is_markup = std::string_view("&<>\"'").find(c) != std::string_view::npos;
    safe += is_markup ? "&#" + std::to_string(static_cast<int>(c)) + ';' : std::string(1, c);
  }
  return safe;
}

}  // namespace heed::apps
