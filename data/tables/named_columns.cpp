#include <heed/autograd/error.h>
#include <heed/data/tables/named_columns.h>

#include <algorithm>

namespace heed::data {
namespace {

// Exactly, or else whatever its case, accents and punctuation.
std::optional<size_t> column_called(const Grid& grid, const std::string& name) {
  const std::vector<std::string>& names = grid.names;
  auto found = std::ranges::find(names, name);
  if (found == names.end() && has_letter(name))
    found = std::ranges::find(names, fold_name(name), [](const std::string& other) { return fold_name(other); });
  return name.empty() || found == names.end() ? std::nullopt : std::optional<size_t>(found - names.begin());
}

}  // namespace

std::vector<std::string> split_names(const Grid& grid, std::string_view flag, std::string_view value, char mark) {
  const std::string whole = decode_text(trim_cell(value), flag);
  if (std::ranges::find(grid.names, whole) != grid.names.end()) return {whole};
  return transformed<std::string>(split_cells(whole, mark), trim_cell);
}

ColumnList given_columns(const Grid& grid, std::string_view flag, std::string_view value) {
  ColumnList columns;
  for (const std::string& name : split_names(grid, flag, value, '+')) {
    if (name.empty()) continue;
    std::optional<size_t> column = column_called(grid, name);
    for (size_t index = 0; !column && index < grid.names.size(); ++index)
      if (name == std::to_string(index + 1)) column = index;
    if (!column) {
      fail("{}: {} has no column {}. Give the name or the number of one of these: {}", flag, grid.source, excerpt(name),
           list_columns(grid));
    }
    columns.push_back(*column);
  }
  return columns;
}

std::pair<std::string, std::string> split_given_pair(const Grid& grid, std::string_view flag,
                                                     const std::string& value) {
  std::vector<std::string> names = split_names(grid, flag, value, ',');
  if (names.size() > 2)
    fail("{}: expected one column or a pair, but '{}' names more; to join them into one text, write A+B+C", flag,
         value);
  names.resize(2);
  return {names[0], names[1]};
}

ColumnList known_columns(const Grid& grid, const std::vector<Column>& known) {
  ColumnList columns;
  for (const Column& column : known)
    if (const std::optional<size_t> found = column_called(grid, column.name)) columns.push_back(*found);
  return columns;
}

std::vector<Column> to_remember(const Grid& grid, const ColumnList& columns) {
  std::vector<Column> remembered;
  for (const size_t column : columns) remembered.push_back({grid.names[column], static_cast<int64_t>(column) + 1});
  return remembered;
}

std::string titles_of(const Grid& grid, const ColumnList& columns, std::string_view separator) {
  return short_list(transformed(columns, [&](size_t column) { return grid.title(column); }), separator);
}

std::string list_columns(const Grid& grid) {
  constexpr size_t kShown = 20;
  std::string list;
  for (size_t column = 0; column < std::min(grid.names.size(), kShown); ++column) {
    const std::string& name = grid.names[column];
    list += fmt::format("{}{} {}", column == 0 ? "" : ", ", column + 1,
                        name.empty() ? "starting with " + excerpt(grid[0].cell(column)) : excerpt(name));
  }
  return grid.names.size() > kShown ? list + ", ..." : list;
}

}  // namespace heed::data
