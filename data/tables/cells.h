// What the readers of tables and of CoNLL columns share: small work on cells, and the wording of their reports.
#pragma once

#include <heed/data/text/strings.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace heed::data {

// Without white space, Unicode's too, or zero-width marks at either end.
std::string_view trim_cell(std::string_view cell);

// In lower case, without accents, and with one space between its words: "Nội_dung:" is "noi dung".
std::string fold_name(std::string_view name);

// With its case folded and one space between its words. Accents stay.
std::string fold_case(std::string_view text);

bool has_letter(std::string_view cell);

// A finite number, with a decimal point or a decimal comma.
std::optional<double> parse_number(std::string_view cell);

// Of 1 or 0, true or false, yes or no, có or không; an x is a tick.
std::optional<bool> parse_bit(std::string_view cell);

// The items of ["a", "b"] or [1, 2], as JSON, Python or NumPy writes it; nothing if the cell is no such list.
std::optional<std::vector<std::string>> parse_list(std::string_view cell);

// The commonest of the values, and the greatest among equals; 0 of none.
size_t commonest(const std::vector<size_t>& values);

// In single quotes, and cut short if it is long.
std::string excerpt(std::string_view cell);

// Adds "a.csv: left out 2 rows (lines 3, 9)", where `what` is "left out 2 rows", unless there are no lines.
void warn_of_lines(std::vector<std::string>& warnings, std::string_view path, std::string_view what,
                   const std::vector<int64_t>& lines);

}  // namespace heed::data
