#include <heed/data/tables/amounts.h>
#include <heed/data/tables/profile.h>

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

namespace heed::data {
namespace {

// Runs of rows from all over the file, which may be sorted.
std::vector<Grid::Row> sample_rows(const Grid& grid) {
  constexpr size_t kSample = 5000, kRun = 10;
  std::vector<Grid::Row> rows;
  for (size_t start = 0; start < grid.size(); start += kRun * (grid.size() / kSample + 1))
    for (size_t row = start; row < std::min(start + kRun, grid.size()); ++row) rows.push_back(grid[row]);
  return rows;
}

// With its digits as 0, it has a day or a time in it, and little else.
bool is_date(std::string_view cell) {
  if (cell.size() > 35) return false;
  std::string shape;
  for (const char byte : cell) {
    const bool is_digit = byte >= '0' && byte <= '9';
    if (!is_digit || !shape.ends_with('0')) shape += is_digit ? '0' : byte;
  }
  const auto has = [&](std::string_view part) { return shape.find(part) != shape.npos; };
  const auto digits = std::ranges::count_if(cell, [](char byte) { return byte >= '0' && byte <= '9'; });
  return (has("0-0-0") || has("0/0/0") || has("0.0.0") || has("0:0:0")) && digits >= 5 &&
         3 * digits >= std::ssize(cell);
}

bool is_credit(std::string_view cell) {
  constexpr std::string_view kMarks[] = {"cc-by", "cc by", "attribution:", "credit:", "license:", "licence:", "©"};
  if (cell.size() > 300) return false;
  const std::string folded = fold_case(cell);
  return std::ranges::any_of(kMarks, [&](std::string_view mark) { return folded.find(mark) != folded.npos; });
}

Profile profile_column(const std::vector<Grid::Row>& rows, size_t column, const std::string& name) {
  Profile profile{.name = name, .meaning = likely_meaning_of(name), .rows = rows.size()};
  std::unordered_set<std::string> seen;
  std::optional<double> above;
  for (const Grid::Row& row : rows) {
    const std::string_view cell = row.cell(column);
    if (cell.empty()) continue;
    const std::optional<double> number = parse_number(cell);
    const size_t spaces = std::ranges::count(cell, ' ');
    const bool is_ascii = std::ranges::none_of(cell, [](unsigned char byte) { return byte >= 0x80; });
    ++profile.filled;
    seen.insert(number && cell.size() < 15 ? std::to_string(*number)
                : cell.size() < 100        ? fold_case(cell)
                                           : std::string(cell));
    profile.bytes += cell.size();
    profile.words += spaces + 1;
    profile.numbers += number.has_value();
    profile.amounts += is_amount(cell);
    profile.bits += parse_bit(cell).has_value();
    profile.with_letters += has_letter(cell);
    profile.codes += spaces == 0 && is_ascii && cell.find_first_of("0123456789/") != cell.npos;
    profile.lists += parse_list(cell).has_value();
    profile.dates += is_date(cell);
    profile.credits += is_credit(cell);
    profile.increments += number && above && *number - *above == 1;
    above = number;
  }
  profile.distinct = seen.size();
  return profile;
}

}  // namespace

std::vector<Profile> profile_columns(const Grid& grid) {
  const std::vector<Grid::Row> rows = sample_rows(grid);
  std::vector<Profile> profiles;
  profiles.reserve(grid.names.size());
  for (size_t column = 0; column < grid.names.size(); ++column)
    profiles.push_back(profile_column(rows, column, grid.names[column]));
  return profiles;
}

bool say_the_same(const Grid& grid, size_t first, size_t second) {
  std::unordered_map<std::string_view, std::string_view> forth, back;
  for (const Grid::Row& row : sample_rows(grid)) {
    const std::string_view one = row.cell(first), other = row.cell(second);
    if (forth.emplace(one, other).first->second != other || back.emplace(other, one).first->second != one) return false;
  }
  return forth.size() * 2 <= grid.size();  // a few rows agree by chance
}

}  // namespace heed::data
