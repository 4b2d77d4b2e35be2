#include <heed/autograd/error.h>
#include <heed/data/detail/cells.h>
#include <heed/data/detail/unicode.h>

#include <unicode/normalizer2.h>
#include <unicode/uchar.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>

namespace heed::data::detail {
namespace {

bool is_invisible(char32_t code) { return code == U'\uFEFF' || code == U'\u200B' || u_isUWhiteSpace(UChar32(code)); }

// "Ệ" is "e".
char32_t base_letter(char32_t code) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* nfd = icu::Normalizer2::getNFDInstance(status);
  icu::UnicodeString parts;
  const UChar32 lower = u_tolower(UChar32(code));
  if (lower == U'đ') return 'd';
  return U_SUCCESS(status) && nfd->getDecomposition(lower, parts) ? parts.char32At(0) : lower;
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

std::vector<std::string> split_cells(std::string_view line, char separator) {
  std::vector<std::string> cells;
  for (size_t start = 0; start <= line.size();) {
    const size_t end = std::min(line.find(separator, start), line.size());
    cells.emplace_back(line.substr(start, end - start));
    start = end + 1;
  }
  return cells;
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

size_t commonest(const std::vector<size_t>& values) {
  std::map<size_t, size_t> counts;
  for (const size_t value : values) ++counts[value];
  std::pair<size_t, size_t> best;
  for (const auto& [value, count] : counts) best = std::max(best, {count, value});
  return best.second;
}

std::string count_of(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string excerpt(std::string_view cell) {
  size_t end = std::min({cell.size(), cell.find('\n'), size_t{50}});
  while (end > 0 && end < cell.size() && !starts_character(cell[end])) --end;
  return fmt::format("'{}{}'", cell.substr(0, end), end < cell.size() ? "..." : "");
}

void warn_of_lines(std::vector<std::string>& warnings, std::string_view path, std::string_view what,
                   const std::vector<int64_t>& lines) {
  constexpr size_t kShown = 10;
  if (lines.empty()) return;
  std::string list = fmt::format("line{} {}", lines.size() == 1 ? "" : "s", lines[0]);
  for (size_t i = 1; i < std::min(lines.size(), kShown); ++i) list += fmt::format(", {}", lines[i]);
  if (lines.size() > kShown) list += fmt::format(" and {} more", lines.size() - kShown);
  warnings.push_back(fmt::format("{}: {} ({})", path, what, list));
}

}  // namespace heed::data::detail
