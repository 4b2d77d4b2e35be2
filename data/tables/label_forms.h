// Whether a column of labels holds classes, lists of them, or scores.
#pragma once

#include <heed/autograd/problem.h>
#include <heed/data/tables/label_spellings.h>

namespace heed::data {

// Fails where that is in doubt, and for the tags of words. `column` names it in the message.
ProblemType problem_of(const Spellings& cells, bool is_called_score, const std::string& column);

// What parts the labels in these cells: "|", ";", ",", "/", a line break, a space, or nothing.
std::string_view find_label_separator(const Spellings& cells, const std::vector<std::string>& known = {});

// Whether each cell has a 0 or a 1 for every label, as in [0, 1, 1].
bool are_multi_hot(const Spellings& cells);

// The labels of "a,b" or ["a", "b"].
std::vector<std::string> split_labels(std::string_view cell, std::string_view separator);

}  // namespace heed::data
