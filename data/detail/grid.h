// A table as rows of cells, before any column has a meaning.
#pragma once

#include <heed/data/detail/cells.h>

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace heed::data::detail {

inline constexpr size_t kMaxColumns = 1000;
inline constexpr int64_t kMostCells = 50'000'000;  // each takes 32 bytes, even if it is empty

// Refuses too many lines, too long a line, or too many of the `separators`, before any cell is made.
void check_table_limits(std::string_view text, std::string_view path, std::string_view separators);

struct Record {
  int64_t line;                    // where it starts, from 1
  std::vector<std::string> cells;  // not trimmed

  // Trimmed, and empty past the end of a short row.
  std::string_view cell(size_t column) const { return column < cells.size() ? trim_cell(cells[column]) : ""; }
  // The number of cells, less the empty ones at the end.
  size_t width() const {
    size_t count = cells.size();
    while (count > 0 && cell(count - 1).empty()) --count;
    return count;
  }
};

struct Grid {
  std::vector<std::string> names;  // one for each column; empty where the file gives none
  std::vector<Record> records;     // below the header, and not blank
  char separator = '\t';
  std::vector<int64_t> stray_quotes = {};  // lines on which a cell opens with a quote that does not enclose it
};

// Finds the separator and the header. `given` holds the names that the user gave to columns, which mark the header.
Grid parse_delimited(std::string_view text, const std::vector<std::string>& given);

// Moves the header, if there is one, from the records to the names, and drops any title above it.
void take_header(Grid& grid, const std::vector<std::string>& given);

// Keys are columns. Those of an inner object are too, as "translation.en"; a list or a null is an empty cell.
Grid parse_json_lines(std::string_view text, std::string_view path);

}  // namespace heed::data::detail
