#include <heed/apps/explain/debugger/screen.h>
#include <heed/autograd/error.h>
#include <heed/autograd/ops.h>
#include <heed/data/text.h>
#include <heed/data/text/strings.h>
#include <heed/data/text/unicode.h>

#include <unicode/uchar.h>

#include <charconv>
#include <cmath>

namespace heed::explain::debugger {
namespace {

using data::Character;
using data::for_each_character;

int64_t cells_of(char32_t character) {
  const auto code = static_cast<UChar32>(character);
  if ((U_GET_GC_MASK(code) & (U_GC_MN_MASK | U_GC_ME_MASK | U_GC_CF_MASK)) != 0) return 0;
  const int32_t kind = u_getIntPropertyValue(code, UCHAR_EAST_ASIAN_WIDTH);
  return kind == U_EA_WIDE || kind == U_EA_FULLWIDTH ? 2 : 1;
}

std::string spaces(int64_t count) { return std::string(std::max<int64_t>(count, 0), ' '); }

// The pieces between which a line may break: not within `a command` or [an index], and in arithmetic only before a
// sign.
Lines unbroken_pieces(const std::string& line, int64_t widest) {
  Lines pieces;
  for (const std::string& word : data::split_words<std::string>(line)) {
    const std::string_view last = pieces.empty() ? std::string_view() : pieces.back();
    const auto count = [&](char c) { return std::count(last.begin(), last.end(), c); };
    const std::string_view before = last.substr(last.rfind(' ') + 1);
    const bool is_open = count('`') % 2 == 1 || count('[') > count(']');
    const bool is_bound =
        word == "*" || word == "/" || (before.size() == 1 && (word == "=" || before.find_first_of("=+-*/") == 0));
    if (!last.empty() && (is_open || is_bound) && width_of(last) + width_of(word) < widest)
      pieces.back() += ' ' + word;
    else
      pieces.push_back(word);
  }
  return pieces;
}

// Insertions, deletions, changes, and swaps of neighbours.
size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::vector<size_t>> edits(a.size() + 1, std::vector<size_t>(b.size() + 1));
  for (size_t i = 0; i <= a.size(); ++i) {
    for (size_t j = 0; j <= b.size(); ++j) {
      size_t& least = edits[i][j] = i + j;
      if (i == 0 || j == 0) continue;
      least = std::min({edits[i - 1][j] + 1, edits[i][j - 1] + 1, edits[i - 1][j - 1] + (a[i - 1] != b[j - 1])});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        least = std::min(least, edits[i - 2][j - 2] + 1);
    }
  }
  return edits.back().back();
}

}  // namespace

int64_t width_of(std::string_view text) {
  int64_t width = 0;
  bool in_colour = false;
  for_each_character(text, [&](const Character& character) {
    in_colour |= character.code == '\x1b';
    if (!in_colour) width += cells_of(character.code);
    in_colour &= character.code != 'm';
  });
  return width;
}

int64_t width_of(const Lines& lines) {
  int64_t width = 0;
  for (const std::string& line : lines) width = std::max(width, width_of(line));
  return width;
}

std::string clipped(std::string_view text, int64_t width) {
  if (width_of(text) <= width) return std::string(text);
  std::string start;
  for_each_character(text, [&](const Character& character) {
    width -= cells_of(character.code);
    if (width > 0) start += character.bytes;
  });
  return start + "…";
}

Lines aligned(const std::vector<Lines>& rows, size_t first_number) {
  std::vector<int64_t> widths;
  for (const Lines& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], width_of(row[i]));
  }
  Lines lines(rows.size());
  for (size_t r = 0; r < rows.size(); ++r) {
    for (size_t i = 0; i < rows[r].size(); ++i) {
      const std::string &cell = rows[r][i], padding = spaces(widths[i] - width_of(cell));
      if (!lines[r].empty()) lines[r] += "  ";
      lines[r] += i < first_number ? cell + padding : padding + cell;
    }
  }
  return lines;
}

std::string ended(std::string line) { return line.erase(line.find_last_not_of(' ') + 1) + '\n'; }

std::string nearest_word(std::string_view word, const Lines& words) {
  std::string nearest;
  size_t fewest = std::min<size_t>(word.size() / 2, 3) + 1;
  for (const std::string& known : words) {
    if (word.size() >= known.size() + fewest || known.size() >= word.size() + fewest) continue;
    if (const size_t edits = edit_distance(word, known); edits < fewest) fewest = edits, nearest = known;
  }
  return nearest;
}

std::optional<int64_t> whole_number(std::string_view text) {
  int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

double norm_of(const Tensor& numbers) { return numbers ? std::sqrt(sum_of_squares(numbers.detach()).item()) : 0; }

std::string Screen::number(double value, int least_digits) const {
  const int shown = std::max(digits, least_digits);
  if (std::abs(value) >= std::pow(10, shown) && std::abs(value) < 1e7) return fmt::format("{:.0f}", value);
  return fmt::format("{:.{}g}", value == 0 ? 0 : value, shown);
}

std::string Screen::painted(std::string_view code, const std::string& text) const {
  return colour && !text.empty() ? fmt::format("\x1b[{}m{}\x1b[0m", code, text) : text;
}

std::string filled(const std::string& text, int64_t width, const std::string& lead) {
  std::string lines, line = lead;
  bool has_words = false;
  const auto end_line = [&] {
    lines += ended(std::exchange(line, spaces(width_of(lead))));
    has_words = false;
  };
  for (const std::string& given : data::split_lines(text)) {
    if (given.empty() || given[0] == ' ') {
      if (has_words) end_line();
      line += given;
      end_line();
      continue;
    }
    for (const std::string& word : unbroken_pieces(given, width - width_of(lead) - 2)) {
      if (has_words && width_of(line) + 1 + width_of(word) >= width) end_line();
      line += has_words ? ' ' + word : word;
      has_words = true;
    }
  }
  if (has_words || lines.empty()) end_line();
  return lines;
}

std::string Screen::table(std::vector<Lines> rows) const {
  Lines lasts(rows.size());
  for (size_t i = 0; i < rows.size(); ++i) lasts[i] = std::exchange(rows[i].back(), "");
  const Lines leads = aligned(rows);
  const bool has_room = width_of(leads) < width * 2 / 3;
  std::string text;
  for (size_t i = 0; i < rows.size(); ++i) {
    const std::string lead = "  " + leads[i];
    const bool fits = has_room || width_of(lead + lasts[i]) < width;
    text += fits ? wrapped(lasts[i], lead) : ended(lead) + wrapped(lasts[i], "      ");
  }
  return text;
}

std::string Screen::flow(const std::vector<Lines>& blocks) const {
  constexpr int64_t kGap = 5;
  std::string text;
  Lines row;
  const auto end_row = [&] {
    if (!row.empty()) text += '\n';
    for (const std::string& line : std::exchange(row, {})) text += ended(line);
  };
  for (const Lines& block : blocks) {
    if (width_of(row) + kGap + width_of(block) >= width) end_row();
    const int64_t left = row.empty() ? 2 : width_of(row) + kGap;
    row.resize(std::max(row.size(), block.size()));
    for (size_t i = 0; i < block.size(); ++i) row[i] += spaces(left - width_of(row[i])) + block[i];
  }
  end_row();
  return text;
}

std::string Screen::fitted(std::string text) const {
  for (size_t at = 0; height_of(text) > height && (at = text.rfind("\n\n")) != std::string::npos;) text.erase(at, 1);
  return text;
}

void Screen::refuse(std::string_view key, const Blanks& blanks) const { throw Error(texts(key, blanks)); }

void Screen::refuse_word(std::string_view key, std::string_view word, const Lines& known) const {
  const std::string nearest = nearest_word(word, known);
  refuse(key, {{"word", clipped(data::on_one_line(word), 40)},
               {"hint", nearest.empty() ? "" : texts("error.nearest", {{"word", nearest}})}});
}

}  // namespace heed::explain::debugger
