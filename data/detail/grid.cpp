#include <heed/autograd/error.h>
#include <heed/data/detail/grid.h>

#include <algorithm>
#include <array>

namespace heed::data::detail {

void check_table_limits(std::string_view text, std::string_view path, std::string_view separators) {
  constexpr int64_t kMostLines = 20'000'000, kMostCellsInLine = 1'000'000;
  constexpr size_t kLongestLineMiB = 16;
  std::array<bool, 256> separates = {};
  for (const unsigned char byte : separators) separates[byte] = true;

  int64_t cells = 0;
  for (int64_t number = 1; !text.empty(); ++number) {
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (number > kMostLines)
      fail("{} has more than {} lines, the most that heed reads; use a part of it", path, kMostLines);
    if (line.size() > kLongestLineMiB << 20)
      fail("{}, line {}: it is longer than {} MiB; put one example on each line", path, number, kLongestLineMiB);
    const int64_t in_line =
        1 + std::count_if(line.begin(), line.end(), [&](unsigned char byte) { return separates[byte]; });
    if (in_line > kMostCellsInLine)
      fail("{}, line {}: it has more than {} cells; put one example on each line", path, number, kMostCellsInLine);
    cells += in_line;
    if (cells > kMostCells)
      fail("{} has more than {} cells, the most that heed reads; use a part of it", path, kMostCells);
  }
}

}  // namespace heed::data::detail
