#include <heed/autograd/error.h>
#include <heed/autograd/io/json.h>
#include <heed/data/tables/cells.h>
#include <heed/data/text.h>
#include <heed/data/text/unicode.h>

#include <unicode/normalizer2.h>
#include <unicode/uchar.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <span>

namespace heed::data {
namespace {

bool is_invisible(char32_t code) {
  if (code > ' ' && code < 0x80) return false;
  return code == U'\uFEFF' || code == U'\u200B' || u_isUWhiteSpace(UChar32(code));
}

// "Ệ" is "e".
char32_t base_letter(char32_t code) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* nfd = icu::Normalizer2::getNFDInstance(status);
  icu::UnicodeString parts;
  const UChar32 lower = u_tolower(UChar32(code));
  if (lower == U'đ') return 'd';
  return U_SUCCESS(status) && nfd->getDecomposition(lower, parts) ? parts.char32At(0) : lower;
}

// A string in either kind of quotes, or a number. Python's escapes are put as JSON's, for its parser to read.
std::optional<std::string> take_list_item(std::string_view& rest) {
  const char quote = rest[0];
  if (quote != '"' && quote != '\'') {
    const std::string_view number = rest.substr(0, rest.find_first_of(", \t\n"));
    rest.remove_prefix(number.size());
    return parse_number(number) ? std::optional(std::string(number)) : std::nullopt;
  }
  std::string spelled;
  size_t at = 1;
  for (; at < rest.size() && rest[at] != quote; ++at) {
    if (rest[at] == '\\' && at + 1 < rest.size()) {
      const char next = rest[++at];
      spelled += next == '\'' ? "'" : next == 'x' ? "\\u00" : next == 'U' ? "\\\\U" : std::string{'\\', next};
    } else {
      spelled.append(rest[at] == '"' ? "\\" : "") += rest[at];
    }
  }
  if (at == rest.size()) return std::nullopt;
  rest.remove_prefix(at + 1);
  if (spelled.find('\\') == spelled.npos) return spelled;
  spelled = '"' + spelled + '"';
  return Json::is_valid(spelled) ? std::optional(Json::parse(spelled).scalar) : std::nullopt;
}

}  // namespace

std::string_view trim_cell(std::string_view cell) {
  while (!cell.empty() && is_invisible(first_character(cell).code))
    cell.remove_prefix(first_character(cell).bytes.size());
  while (!cell.empty()) {
    size_t last = cell.size() - 1;
    while (last > 0 && !starts_character(cell[last])) --last;
    if (!is_invisible(first_character(cell.substr(last)).code)) break;
    cell = cell.substr(0, last);
  }
  return cell;
}

std::string fold_case(std::string_view text) {
  std::string folded;
  folded.reserve(text.size());
  for_each_character(trim_cell(text), [&](const Character& character) {
    if (!is_invisible(character.code)) {
      append_utf8(folded, u_foldCase(UChar32(character.code), U_FOLD_CASE_DEFAULT));
    } else if (!folded.ends_with(' ')) {
      folded += ' ';
    }
  });
  return folded;
}

std::string fold_name(std::string_view name) {
  std::string folded;
  for_each_character(to_nfc(name), [&](const Character& character) {
    if (u_isalnum(UChar32(character.code))) {
      folded += to_utf8(base_letter(character.code));
    } else if (!folded.empty() && folded.back() != ' ') {
      folded += ' ';
    }
  });
  return std::string(trim_cell(folded));
}

bool has_letter(std::string_view cell) {
  for (; !cell.empty(); cell.remove_prefix(first_character(cell).bytes.size()))
    if (class_of(first_character(cell).code) == CharacterClass::letter) return true;
  return false;
}

std::optional<double> parse_number(std::string_view cell) {
  if (cell.size() > 40) return std::nullopt;
  std::string digits(cell.substr(cell.starts_with('+') ? 1 : 0));
  std::replace(digits.begin(), digits.end(), ',', '.');
  double number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (error != std::errc() || end != digits.data() + digits.size() || !std::isfinite(number)) return std::nullopt;
  return number;
}

std::optional<bool> parse_bit(std::string_view cell) {
  if (const std::optional<double> number = parse_number(cell))
    return number == 0 || number == 1 ? std::optional(number == 1) : std::nullopt;
  const std::string word = cell.size() <= 8 ? fold_case(cell) : "";
  if (is_one_of(word, "true yes x có")) return true;
  return is_one_of(word, "false no không") ? std::optional(false) : std::nullopt;
}

std::optional<std::vector<std::string>> parse_list(std::string_view cell) {
  if (!cell.starts_with('[') || !cell.ends_with(']')) return std::nullopt;
  std::string_view rest = cell.substr(1, cell.size() - 2);
  std::vector<std::string> items;
  while (true) {
    rest.remove_prefix(std::min(rest.find_first_not_of(", \t\n"), rest.size()));
    if (rest.empty()) return items;
    const std::optional<std::string> item = take_list_item(rest);
    if (!item) return std::nullopt;
    items.push_back(*item);
  }
}

size_t commonest(const std::vector<size_t>& values) {
  std::map<size_t, size_t> counts;
  for (const size_t value : values) ++counts[value];
  std::pair<size_t, size_t> best;
  for (const auto& [value, count] : counts) best = std::max(best, {count, value});
  return best.second;
}

std::string excerpt(std::string_view cell) {
  const std::string_view start = start_of(cell, 50);
  return fmt::format("'{}{}'", on_one_line(start), start != cell ? "..." : "");
}

void warn_of_lines(std::vector<std::string>& warnings, std::string_view path, std::string_view what,
                   const std::vector<int64_t>& lines) {
  constexpr size_t kShown = 10;
  if (lines.empty()) return;
  std::string list = joined(std::span(lines).first(std::min(lines.size(), kShown)), ", ");
  if (lines.size() > kShown) list += tr(" and {} more", lines.size() - kShown);
  warnings.push_back(fmt::format("{}: {} ({} {})", path, what, translated(lines.size() == 1 ? "line" : "lines"), list));
}

}  // namespace heed::data
