#include <heed/apps/explain/detail/assets.h>
#include <heed/apps/explain/html_page.h>
#include <heed/apps/explain/texts.h>

#include <fmt/format.h>

#include <fstream>

namespace heed::explain {
namespace {

std::string mark_of(std::string_view generator) {
  return fmt::format(R"(<meta name="generator" content="{}">)", generator);
}

std::string joined_assets(const std::vector<std::string_view>& names) {
  std::string all;
  for (const std::string_view name : names) all += detail::asset(name);
  return all;
}

// In JSON a "<" can only stand within a string. Without any, no text can end the script element or open a comment.
std::string without_tags(std::string_view json) {
  std::string safe;
  for (size_t at = 0; (at = json.find('<')) != std::string_view::npos; json.remove_prefix(at + 1))
    safe.append(json.substr(0, at)).append("\\u003c");
  return safe.append(json);
}

}  // namespace

std::string escape(std::string_view text) {
  std::string safe;
  for (const char c : text) {
    const bool is_markup = std::string_view("&<>\"'").find(c) != std::string_view::npos;
    safe += is_markup ? "&#" + std::to_string(static_cast<int>(c)) + ';' : std::string(1, c);
  }
  return safe;
}

bool is_own_page(const std::filesystem::path& file) {
  std::string start(256, '\0');
  std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
  return start.starts_with("<!DOCTYPE html>") && start.find(mark_of("heed")) != std::string::npos;
}

std::string to_html(const HtmlPage& page) {
  return fmt::format(R"(<!DOCTYPE html>
<html lang="{}">
<head>
<meta charset="utf-8">
{}
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:{}">
<link rel="icon" href="data:,">
<title>{}</title>
<style>
{}</style>
</head>
<body>
{}<script type="application/json" id="data">{}</script>
<script>
{}</script>
</body>
</html>
)",
                     code_of(page.language), mark_of(page.generator), page.is_served ? "; connect-src 'self'" : "",
                     escape(page.title), joined_assets(page.styles), page.body, without_tags(page.data.text()),
                     joined_assets(page.scripts));
}

}  // namespace heed::explain
