// Numbers as people write them in a column: "5,518", "5.510.000 đ", "$1,200.50", "27,6%".
#pragma once

#include <heed/data/tables/label_spellings.h>

#include <optional>

namespace heed::data {

// Which mark parts the thousands. With none, a point or a comma is the decimal mark.
enum class Thousands : char { none = 0, comma = ',', point = '.' };

std::optional<double> parse_amount(std::string_view cell, Thousands thousands);
bool is_amount(std::string_view cell);  // in any of the three ways

// The way that reads the most cells. "5,518" reads in two: it has thousands if it stands among whole numbers, and no
// cell has fewer decimals.
Thousands thousands_in(const Spellings& cells);

}  // namespace heed::data
