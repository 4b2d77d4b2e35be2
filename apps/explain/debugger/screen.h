// Text laid out for a terminal.
#pragma once

#include <heed/apps/explain/texts.h>
#include <heed/autograd/tensor.h>
#include <heed/data/text.h>
#include <heed/data/text/strings.h>

#include <optional>

namespace heed::explain::debugger {

using data::is_one_of;
using data::joined;
using Blanks = Texts::Blanks;
using Lines = std::vector<std::string>;

// In a terminal's cells: two for 漢, none for a combining accent or a change of colour.
int64_t width_of(std::string_view text);
int64_t width_of(const Lines& lines);
inline int64_t height_of(std::string_view lines) { return std::count(lines.begin(), lines.end(), '\n'); }
std::string clipped(std::string_view text, int64_t width);
// Columns that are as wide as their widest cell. Those from `first_number` on are flush right.
Lines aligned(const std::vector<Lines>& rows, size_t first_number = SIZE_MAX);
// Lines narrower than `width`, after `lead` and then under it. A line that starts with a space keeps to itself.
std::string filled(const std::string& text, int64_t width, const std::string& lead);
std::string ended(std::string line);  // with a line break in place of its last spaces

// The one that few enough edits turn `word` into, or nothing.
std::string nearest_word(std::string_view word, const Lines& words);
std::optional<int64_t> whole_number(std::string_view text);
double norm_of(const Tensor& numbers);

// Each function that lays text out gives whole lines.
struct Screen {
  Texts texts;
  int64_t width = 80, height = 22;
  bool colour = false;
  int digits = 3;

  std::string number(double value, int least_digits = 0) const;
  std::string factor(double value, int least_digits = 0) const {  // in brackets, if it is negative
    return value < 0 ? '(' + number(value, least_digits) + ')' : number(value, least_digits);
  }
  std::string strong(const std::string& text) const { return painted("1", text); }
  std::string faint(const std::string& text) const { return painted("2", text); }
  std::string label(const std::string& text) const { return painted("36", text); }
  std::string painted(std::string_view code, const std::string& text) const;

  std::string wrapped(const std::string& text, const std::string& lead = "") const { return filled(text, width, lead); }
  std::string say(std::string_view key, const Blanks& blanks = {}) const { return wrapped(texts(key, blanks)); }
  // Rows of cells, indented. The last cell of each wraps.
  std::string table(std::vector<Lines> rows) const;
  // As many side by side as fit, with a blank line before each row of them.
  std::string flow(const std::vector<Lines>& blocks) const;

  // Too high a text loses its blank lines, the last ones first.
  std::string fitted(std::string text) const;

  // Ends a command with this text as its error.
  [[noreturn]] void refuse(std::string_view key, const Blanks& blanks = {}) const;
  // The same for a word that is none of `known`, with the nearest that is.
  [[noreturn]] void refuse_word(std::string_view key, std::string_view word, const Lines& known) const;
};

}  // namespace heed::explain::debugger
