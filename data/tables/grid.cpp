#include <heed/autograd/error.h>
#include <heed/data/tables/grid.h>
#include <heed/data/text.h>

#include <algorithm>
#include <array>
#include <utility>

namespace heed::data {
namespace {

void check_cell_count(int64_t cells, std::string_view path) {
  if (cells > kMostCells)
    fail("{} has more than {} cells, the most that heed reads; use a part of it", path, kMostCells);
}

}  // namespace

void check_table_limits(std::string_view text, std::string_view path, std::string_view separators) {
  constexpr int64_t kMostLines = 20'000'000, kMostCellsInLine = 1'000'000;
  constexpr size_t kLongestLineMiB = 16;
  std::array<bool, 256> separates = {};
  for (const unsigned char byte : separators) separates[byte] = true;

  int64_t cells = 0;
  for (int64_t number = 1; !text.empty(); ++number) {
    const std::string_view line = take_line(text);
    if (number > kMostLines)
      fail("{} has more than {} lines, the most that heed reads; use a part of it", path, kMostLines);
    if (line.size() > kLongestLineMiB << 20)
      fail("{}, line {}: it is longer than {} MiB; put one example on each line", path, number, kLongestLineMiB);
    const int64_t in_line =
        1 + std::count_if(line.begin(), line.end(), [&](unsigned char byte) { return separates[byte]; });
    if (in_line > kMostCellsInLine)
      fail("{}, line {}: it has more than {} cells; put one example on each line", path, number, kMostCellsInLine);
    check_cell_count(cells += in_line, path);
  }
}

void check_column_count(size_t columns, std::string_view path) {
  if (columns > kMaxColumns)
    fail("{} has more than {} columns; keep those with the texts and the labels", path, kMaxColumns);
}

size_t Grid::Row::filled() const {
  size_t count = 0;
  for (size_t column = 0; column < size(); ++column) count += !cell(column).empty();
  return count;
}

size_t Grid::Row::width() const {
  size_t count = size();
  while (count > 0 && cell(count - 1).empty()) --count;
  return count;
}

std::string_view Grid::Row::as_written(size_t column) const {
  if (column >= size()) return {};
  const auto border = grid_->borders_.begin() + static_cast<int64_t>(entry_.first_cell + column);
  return std::string_view(grid_->bytes_).substr(border[0], border[1] - border[0]);
}

Grid::Grid(std::string from, size_t expected_bytes) : source(std::move(from)) {
  bytes_.reserve(expected_bytes + expected_bytes / 8);  // with room for the rows that are replaced
}

void Grid::add(int64_t line, std::span<const std::string_view> cells) {
  const bool blank = std::ranges::all_of(cells, [](std::string_view cell) { return trim_cell(cell).empty(); });
  if (!blank) {
    // A workbook's cells share their strings, and a folder has no size of its own.
    size_t bytes = bytes_.size();
    for (const std::string_view cell : cells) bytes += cell.size();
    if (bytes > kMaxTextBytes)
      fail("{} has more than {} MiB in its cells, the most that heed reads; use a part of it", source,
           kMaxTextBytes >> 20);
    Entry& entry = rows_.emplace_back(store(cells));
    entry.line = line;
    entry.follows_blank = after_blank_;
  }
  after_blank_ = blank;
}

void Grid::replace(size_t row, const std::vector<std::string>& cells) {
  const Entry stored = store(Cells(cells.begin(), cells.end()));
  rows_[row].first_cell = stored.first_cell;
  rows_[row].cells = stored.cells;
}

void Grid::erase_if(const std::function<bool(size_t)>& unwanted) {
  size_t kept = 0;
  bool follows_blank = false;
  for (size_t row = 0; row < rows_.size(); ++row) {
    follows_blank = follows_blank || rows_[row].follows_blank != 0;
    if (unwanted(row)) continue;
    rows_[kept] = rows_[row];
    if (!objects.empty()) std::swap(objects[kept], objects[row]);
    rows_[kept++].follows_blank = std::exchange(follows_blank, false);
  }
  rows_.resize(kept);
  if (!objects.empty()) objects.resize(kept);
}

std::string Grid::title(size_t column) const {
  return column >= names.size() || names[column].empty() ? tr("column {}", column + 1) : excerpt(names[column]);
}

Grid::Entry Grid::store(std::span<const std::string_view> cells) {
  const Entry entry{static_cast<uint32_t>(borders_.size() - 1), 0, static_cast<uint32_t>(cells.size()), 0};
  check_cell_count(std::ssize(borders_) + std::ssize(cells) - 1, source);
  for (const std::string_view cell : cells) borders_.push_back((bytes_ += cell).size());
  return entry;
}

}  // namespace heed::data
