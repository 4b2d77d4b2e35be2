// A table as rows of cells, before any column has a meaning.
#pragma once

#include <heed/data/tables/cells.h>

#include <cstdint>
#include <deque>
#include <functional>
#include <set>
#include <span>

namespace heed::data {

inline constexpr size_t kMaxColumns = 1000;
inline constexpr int64_t kMostCells = 50'000'000;

// Refuses too many lines, too long a line, or too many of the `separators`, before any cell is made.
void check_table_limits(std::string_view text, std::string_view path, std::string_view separators);

void check_column_count(size_t columns, std::string_view path);

using Cells = std::vector<std::string_view>;

// The cells lie end to end, so a grid takes little more memory than its file.
class Grid {
  struct Entry {
    uint32_t first_cell, line, cells : 31, follows_blank : 1;
  };

 public:
  class Row {
   public:
    Row(const Grid& grid, Entry entry) : grid_(&grid), entry_(entry) {}

    int64_t line() const { return entry_.line; }  // where it starts, from 1
    bool follows_blank() const { return entry_.follows_blank != 0; }
    size_t size() const { return entry_.cells; }
    size_t width() const;   // the size, less the empty cells at the end
    size_t filled() const;  // the cells that are not empty

    // Both are empty past the end of a short row.
    std::string_view as_written(size_t column) const;
    std::string_view cell(size_t column) const { return trim_cell(as_written(column)); }

   private:
    const Grid* grid_;
    Entry entry_;
  };

  explicit Grid(std::string from = {}, size_t expected_bytes = 0);

  size_t size() const { return rows_.size(); }
  Row operator[](size_t row) const { return {*this, rows_[row]}; }

  // A blank row is not kept, but the next one says that it was there.
  void add(int64_t line, std::span<const std::string_view> cells);
  void add(int64_t line, const std::vector<std::string>& cells) { add(line, Cells(cells.begin(), cells.end())); }
  void replace(size_t row, const std::vector<std::string>& cells);
  void erase_if(const std::function<bool(size_t row)>& unwanted);

  // "'Review'", or "column 2" if it has no name.
  std::string title(size_t column) const;

  std::string source;                // for messages: "a.xlsx, sheet 'Data'"
  std::vector<std::string> names;    // one for each column; empty where the file gives none
  char separator = 0;                // none unless the file was text with separators
  std::set<size_t> lists;            // the columns in which JSON had lists
  bool lists_documents = false;      // of a folder or an archive: each one's file, text and folder
  bool is_from_spreadsheet = false;  // a workbook, or text with a byte-order mark
  std::vector<std::string> warnings;
  std::vector<std::string> objects;  // of JSON that is to be written again: each row as it stood

 private:
  Entry store(std::span<const std::string_view> cells);

  std::string bytes_;
  std::deque<uint32_t> borders_ = {0};  // of the cells, in bytes_
  std::deque<Entry> rows_;
  bool after_blank_ = false;
};

}  // namespace heed::data
