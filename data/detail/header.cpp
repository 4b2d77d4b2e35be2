// Tells a table's header from a title above it, and from a first row of data.
#include <heed/data/detail/column_names.h>
#include <heed/data/detail/grid.h>

#include <algorithm>
#include <optional>
#include <span>
#include <unordered_set>

namespace heed::data::detail {
namespace {

constexpr size_t kMaxTitleRows = 20;
constexpr size_t kBodySample = 1000;

using Body = std::span<const Record>;

template <typename Test>
size_t count_cells(const Record& record, const Test& test) {
  size_t count = 0;
  for (size_t column = 0; column < record.cells.size(); ++column)
    count += !record.cell(column).empty() && test(record.cell(column));
  return count;
}

size_t count_filled(const Record& record) {
  return count_cells(record, [](std::string_view) { return true; });
}

// A few words in each cell, and no end of a sentence.
bool looks_like_names(const Record& record) {
  return count_filled(record) == count_cells(record, [](std::string_view cell) {
           return cell.size() <= 40 && std::count(cell.begin(), cell.end(), ' ') < 3 && has_letter(cell) &&
                  std::string_view(".!?").find(cell.back()) == std::string_view::npos;
         });
}

// Files that were joined repeat their whole header, but only data repeats a single cell.
bool recurs_below(const Record& record, Body body) {
  std::vector<std::string_view> cells(record.width());
  for (size_t column = 0; column < cells.size(); ++column) cells[column] = record.cell(column);
  const size_t filled = count_filled(record);
  return std::any_of(body.begin(), body.end(), [&](const Record& row) {
    size_t same = 0;
    for (size_t column = 0; column < std::min(cells.size(), row.cells.size()); ++column)
      same += !cells[column].empty() && row.cell(column) == cells[column];
    return same > 0 && same < filled;
  });
}

bool holds_numbers_or_classes(Body body, size_t column) {
  std::unordered_set<std::string_view> values;
  size_t numbers = 0;
  for (const Record& row : body) {
    values.insert(row.cell(column));
    numbers += parse_number(row.cell(column)).has_value();
  }
  return numbers == body.size() || values.size() * 2 <= body.size();
}

// For a header in words that heed does not know.
bool stands_out(const Record& record, Body body) {
  if (body.empty() || !looks_like_names(record)) return false;
  for (size_t column = 0; column < std::min(record.cells.size(), kMaxColumns); ++column)
    if (!record.cell(column).empty() && holds_numbers_or_classes(body, column)) return true;
  return std::count_if(body.begin(), body.end(), looks_like_names) * 20 < std::ssize(body) && record.width() > 1;
}

// pandas calls columns without names 0, 1, 2...
bool numbers_its_columns(const Record& record) {
  const size_t first = record.cell(0).empty() ? 1 : 0;
  for (size_t column = first; column < record.cells.size(); ++column)
    if (record.cell(column) != std::to_string(column - first)) return false;
  return record.cells.size() > first + 1;
}

// As "question, câu hỏi" does in a list of words.
bool says_one_thing(const Record& record) {
  const Meaning meaning = meaning_of(record.cell(0));
  const auto agrees = [&](std::string_view cell) { return meaning_of(cell) == meaning; };
  return meaning != Meaning::unknown && meaning != Meaning::language &&
         count_cells(record, agrees) == count_filled(record);
}

std::optional<size_t> find_header(Body records, const std::vector<std::string>& given) {
  std::vector<size_t> filled;
  for (const Record& record : records) filled.push_back(count_filled(record));
  const size_t usual = commonest(filled);
  const auto count_known = [&](size_t row) {
    return count_cells(records[row], [&](std::string_view cell) { return is_column_name(cell, given); });
  };

  std::optional<size_t> first_full;
  for (size_t row = 0; row < std::min(records.size(), kMaxTitleRows); ++row) {
    const bool is_entry = first_full && says_one_thing(records[row]);
    if (count_known(row) >= 2 && !is_entry && !recurs_below(records[row], records.subspan(row + 1))) return row;
    if (!first_full && filled[row] >= std::min<size_t>(usual, 2)) first_full = row;
  }
  if (!first_full) return std::nullopt;
  const Record& record = records[*first_full];
  const Body body = records.subspan(*first_full + 1);
  if (numbers_its_columns(record)) return first_full;
  const bool named = count_known(*first_full) > 0 || stands_out(record, body);
  return named && !recurs_below(record, body) ? first_full : std::nullopt;
}

// R writes a number before each row, and no name above the numbers.
bool has_row_names(const Grid& grid) {
  int64_t number = 0;
  return grid.records.size() > 1 && std::all_of(grid.records.begin(), grid.records.end(), [&](const Record& row) {
           return row.cells.size() == grid.names.size() + 1 && row.cell(0) == std::to_string(++number);
         });
}

}  // namespace

void take_header(Grid& grid, const std::vector<std::string>& given) {
  std::vector<Record>& records = grid.records;
  const std::optional<size_t> row = find_header(Body(records).first(std::min(records.size(), kBodySample)), given);
  if (row) {
    const Record header = records[*row];
    const size_t width = header.width();
    for (size_t column = 0; column < width; ++column) grid.names.emplace_back(header.cell(column));
    if (width > kMaxColumns) return;  // the caller refuses so many
    records.erase(records.begin(), records.begin() + static_cast<int64_t>(*row) + 1);
    std::erase_if(records, [&](const Record& record) {
      for (size_t column = 0; column < grid.names.size(); ++column)
        if (record.cell(column) != grid.names[column]) return false;
      return true;
    });
    if (has_row_names(grid)) grid.names.emplace(grid.names.begin());
    // Cells past the end of the header are extra, however many rows have them.
    if (header.cells.size() == width) return;
  }
  std::vector<size_t> widths;
  widths.reserve(records.size());
  for (const Record& record : records) widths.push_back(record.width());
  grid.names.resize(std::max(grid.names.size(), commonest(widths)));
}

}  // namespace heed::data::detail
