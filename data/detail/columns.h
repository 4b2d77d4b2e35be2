// Decides which columns of a table to read: those that the user gave, else by their names, else by what they hold.
#pragma once

#include <heed/data/detail/grid.h>
#include <heed/data/table.h>

#include <optional>
#include <string>
#include <vector>

namespace heed::data::detail {

enum class Wanted { labelled_texts, text_pairs, scored_pairs, texts };

struct Choice {
  std::vector<size_t> texts;    // one or two; a source comes before its target
  std::optional<size_t> label;  // or the score
};

Choice choose_columns(const Grid& grid, Wanted wanted, const TableOptions& options, const std::string& path);

// "'Review'", or "column 2" if it has no name.
std::string column_title(const Grid& grid, size_t column);

}  // namespace heed::data::detail
