// Results go to standard output. Notes, warnings and errors go to standard error, a line each.
#pragma once

#include <heed/autograd/io/json.h>
#include <heed/autograd/translation.h>
#include <heed/data/text.h>
#include <heed/data/text/strings.h>

#include <fmt/format.h>

#include <cstdint>
#include <cstdio>
#include <string>
#include <string_view>
#include <vector>

namespace heed::cli {

// Prints and flushes. A write that fails, as on a full disk, is an error.
void print_text(std::string_view text);

// Control characters are spelled out, here and in all notes: they may come from a file or a model.
template <typename... Args>
void print_line(fmt::format_string<Args...> line, Args&&... args) {
  print_text(data::printable(tr(line, std::forward<Args>(args)...)) + '\n');
}

std::string escape_line_breaks(std::string_view text);  // as "\n"

// One object on one line:  print_json({{"text", text}, {"ids", ids}});
void print_json(const std::vector<JsonField>& fields);

enum class Level { note, warning, error };
void report(Level level, std::string_view message);  // a message with no blanks is translated here

template <typename... Args>
void note(fmt::format_string<Args...> message, Args&&... args) {
  report(Level::note, tr(message, std::forward<Args>(args)...));
}

template <typename... Args>
void warn(fmt::format_string<Args...> message, Args&&... args) {
  report(Level::warning, tr(message, std::forward<Args>(args)...));
}

// What was read, and the warnings.
void announce(const std::string& description, const std::vector<std::string>& warnings = {});

// The one line on a terminal that is redrawn. Any report erases it.
void show_status(const std::string& text);
void erase_status();

bool is_terminal(std::FILE* stream);
// A terminal that obeys escape sequences.
bool is_smart_terminal(std::FILE* stream);
bool takes_colour(std::FILE* stream);         // such a terminal, unless NO_COLOR is set
int64_t terminal_columns(std::FILE* stream);  // 80 for what is no terminal
int64_t terminal_rows(std::FILE* stream);     // and 24

using data::with_commas;

}  // namespace heed::cli
