#pragma once

#include <heed/apps/explain/language.h>
#include <heed/autograd/io/json.h>

#include <filesystem>

namespace heed::explain {

// A page that needs no other file, and whose content security policy lets it ask for none.
struct HtmlPage {
  std::string title;  // plain text
  Language language = Language::en;
  std::vector<std::string_view> styles, scripts;  // names of assets, in order
  Json data;                                      // for the scripts: the text of the element with the id "data"
  std::string body = {};                          // HTML, in which the user's text has been escaped
  std::string_view generator = "heed";
  bool is_served = false;  // then it may ask its own server
};

std::string to_html(const HtmlPage& page);

// Safe between tags and within a quoted attribute. All text from the user's files passes through here.
std::string escape(std::string_view text);

// Whether to_html() wrote this file, with the default generator: so `explain --out` never replaces a run's report.html.
bool is_own_page(const std::filesystem::path& file);

}  // namespace heed::explain
