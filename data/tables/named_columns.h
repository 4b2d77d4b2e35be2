// From the names and numbers of columns to a grid's columns, and back.
#pragma once

#include <heed/data/table.h>
#include <heed/data/tables/grid.h>

namespace heed::data {

using ColumnList = std::vector<size_t>;

inline ColumnList operator+(ColumnList first, const ColumnList& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// The parts of a flag's value. The name of a column stays whole, even if it holds the mark.
std::vector<std::string> split_names(const Grid& grid, std::string_view flag, std::string_view value, char mark);
// The columns that the flag's value joins with "+"; none if it is empty.
ColumnList given_columns(const Grid& grid, std::string_view flag, std::string_view value);
// The values before and after its comma, or the whole value and nothing.
std::pair<std::string, std::string> split_given_pair(const Grid& grid, std::string_view flag, const std::string& value);

// Those of `known` that the grid has by name.
ColumnList known_columns(const Grid& grid, const std::vector<Column>& known);
std::vector<Column> to_remember(const Grid& grid, const ColumnList& columns);

// "'title' + 'body'", with the separator " + ".
std::string titles_of(const Grid& grid, const ColumnList& columns, std::string_view separator);
// Each by its number and name or, without one, its first cell.
std::string list_columns(const Grid& grid);

}  // namespace heed::data
