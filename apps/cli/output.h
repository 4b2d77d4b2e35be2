// Results go to standard output. Notes, warnings and errors go to standard error, a line each.
#pragma once

#include <heed/apps/train/detail/numbers.h>

#include <fmt/core.h>

#include <concepts>
#include <cstdint>
#include <cstdio>
#include <string>
#include <string_view>
#include <vector>

namespace heed::cli {

struct JsonField;

// A value on its way out. It spares each command the seconds that the JSON library's header takes to compile.
class Json {
 public:
  Json(std::string_view text);
  Json(const std::string& text) : Json(std::string_view(text)) {}
  Json(const char* text) : Json(std::string_view(text)) {}
  Json(double number);  // null if it is not finite
  Json(std::integral auto number) : text_(fmt::format("{}", number)) {}
  template <typename T>
  Json(const std::vector<T>& items) : Json(array({items.begin(), items.end()})) {}

  static Json array(const std::vector<Json>& items);
  static Json object(const std::vector<JsonField>& fields);

  const std::string& text() const { return text_; }

 private:
  Json() = default;

  std::string text_;
};

struct JsonField {
  std::string key;
  Json value;
};

// Prints and flushes. A write that fails, as on a full disk, is an error.
void print_text(std::string_view text);

template <typename... Args>
void print_line(fmt::format_string<Args...> line, Args&&... args) {
  print_text(fmt::format(line, std::forward<Args>(args)...) + '\n');
}

// One object on one line:  print_json({{"text", text}, {"ids", ids}});
void print_json(const std::vector<JsonField>& fields);

enum class Level { note, warning, error };
void report(Level level, std::string_view message);

template <typename... Args>
void note(fmt::format_string<Args...> message, Args&&... args) {
  report(Level::note, fmt::format(message, std::forward<Args>(args)...));
}

template <typename... Args>
void warn(fmt::format_string<Args...> message, Args&&... args) {
  report(Level::warning, fmt::format(message, std::forward<Args>(args)...));
}

bool is_terminal(std::FILE* stream);

using train::detail::with_commas;

}  // namespace heed::cli
