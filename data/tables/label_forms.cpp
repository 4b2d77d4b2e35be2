#include <heed/autograd/error.h>
#include <heed/data/tables/amounts.h>
#include <heed/data/tables/cells.h>
#include <heed/data/tables/label_forms.h>

#include <algorithm>
#include <cmath>

namespace heed::data {
namespace {

struct Lists {
  std::vector<std::string> cells;
  int64_t rows = 0;
};

// One class may be called "Food, drink". In a list of classes, each part also occurs elsewhere; and between spaces, or
// in what could be one number, as a whole label, unlike the "very" of "very good".
Lists find_lists(const Spellings& cells, std::string_view separator, const std::vector<std::string>& known = {}) {
  std::map<std::string, int64_t> uses;
  std::set<std::string> whole;
  for (const std::string& label : known) whole.insert(fold_case(label));
  for (const auto& [cell, count] : cells) {
    if (!whole.insert(fold_case(cell)).second) continue;
    for (const std::string& part : split_labels(cell, separator)) ++uses[fold_case(part)];
  }
  Lists lists;
  for (const auto& [cell, count] : cells) {
    const std::vector<std::string> parts = split_labels(cell, separator);
    const std::optional<double> number = parse_number(cell);
    const auto is_label = [&](const std::string& part) {
      return whole.contains(fold_case(part)) || (separator != " " && !is_amount(cell) && uses[fold_case(part)] > 1);
    };
    if (parts.size() < 2 || (number && *number == std::floor(*number)) || !std::ranges::all_of(parts, is_label))
      continue;  // "1,0" is 1
    lists.cells.push_back(cell);
    lists.rows += count;
  }
  return lists;
}

bool are_scores(const Spellings& cells, int64_t rows, bool is_called_score) {
  constexpr size_t kMostWholeGrades = 21;
  std::set<double> values;
  int64_t numbers = 0;
  bool has_fraction = false;
  const Thousands thousands = thousands_in(cells);
  for (const auto& [cell, count] : cells) {
    const std::optional<double> number = parse_amount(cell, thousands);
    if (!number) continue;
    numbers += count;
    values.insert(*number);
    has_fraction = has_fraction || *number != std::floor(*number);
  }
  if (numbers * 10 < rows * 9) return false;
  const bool seldom_repeat = std::ssize(values) * 2 > rows;
  if (has_fraction) return values.size() > kMostGrades || (values.size() > 4 && seldom_repeat);
  const bool count_up = !values.empty() && *values.rbegin() - *values.begin() < 2.0 * values.size();  // as classes do
  return values.size() > kMostWholeGrades &&
         (is_called_score || thousands != Thousands::none || (seldom_repeat && !count_up));
}

}  // namespace

ProblemType problem_of(const Spellings& cells, bool is_called_score, const std::string& column) {
  constexpr int64_t kRowsPerList = 50;  // among more, a list may be a slip
  int64_t rows = 0;
  for (const auto& [cell, count] : cells) {
    if (const auto items = parse_list(cell); items && items->size() != 1) return ProblemType::multi;
    rows += count;
  }
  const std::string_view separator = find_label_separator(cells);
  const Lists lists = find_lists(cells, separator);
  const bool may_be_numbers = std::ranges::all_of(lists.cells, is_amount);
  // "3,5" is a number if others like it cannot be lists.
  const auto is_decimal = [&](const auto& entry) {
    return entry.first.find(',') != std::string::npos && is_amount(entry.first);
  };
  const bool has_decimals = may_be_numbers && std::ranges::count_if(cells, is_decimal) > std::ssize(lists.cells);
  if (!lists.cells.empty() && !has_decimals) {
    const bool may_be_names = separator == " " && lists.cells.size() < 3;  // "science fiction"
    if (!may_be_numbers && !may_be_names && lists.rows * kRowsPerList >= rows) return ProblemType::multi;
    fail(
        "{} holds {}, which may be a list of labels. If it is, add --problem multi; {}if each different cell is one "
        "class, --problem single",
        column, excerpt(lists.cells[0]), may_be_numbers ? "if it is a score, --problem regression; " : "");
  }
  if (are_scores(cells, rows, is_called_score)) return ProblemType::regression;
  const auto is_tag = [](const auto& entry) { return is_entity_tag(entry.first); };
  if (cells.contains("O") && cells.size() > 1 && std::ranges::all_of(cells, is_tag)) {
    fail("{} holds the tags of words, which are for `train tagger`. If each is one class, add --problem single",
         column);
  }
  return ProblemType::single;
}

// The one that makes the most lists; failing that, a mark that occurs at all.
std::string_view find_label_separator(const Spellings& cells, const std::vector<std::string>& known) {
  std::string_view best;
  int64_t most = 0;
  for (const std::string_view separator : {"|", ";", "\n", ",", "/", " "}) {
    const auto holds_it = [&](const auto& entry) { return entry.first.find(separator) != std::string::npos; };
    if (std::ranges::none_of(cells, holds_it)) continue;
    const int64_t rows = find_lists(cells, separator, known).rows;
    if (rows > most || (best.empty() && separator != " ")) best = separator, most = rows;
  }
  return best;
}

bool are_multi_hot(const Spellings& cells) {
  std::set<size_t> lengths;
  for (const auto& [cell, count] : cells) {
    const auto items = parse_list(cell);
    if (!items || !std::ranges::all_of(*items, [](const std::string& item) { return parse_bit(item).has_value(); }))
      return false;
    lengths.insert(items->size());
  }
  return lengths.size() == 1 && *lengths.begin() > 1;
}

std::vector<std::string> split_labels(std::string_view cell, std::string_view separator) {
  const auto items = parse_list(cell);
  std::vector<std::string> labels;
  for (const std::string& part : items ? *items : split_words<std::string>(cell, separator))
    if (!trim_cell(part).empty()) labels.emplace_back(trim_cell(part));
  return labels;
}

}  // namespace heed::data
