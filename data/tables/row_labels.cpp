// The labels of Rows: one class a row, several, or a score.
#include <heed/autograd/error.h>
#include <heed/data/tables/column_names.h>
#include <heed/data/tables/label_forms.h>
#include <heed/data/tables/rows.h>
#include <heed/data/text/unicode.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

namespace heed::data {
namespace {

// Among large classes, one of a single row is most likely a slip, or a row of totals.
void warn_of_lone_labels(const Spellings& spellings, const Classes& classes, const std::string& source,
                         std::vector<std::string>& warnings) {
  constexpr size_t kLeastMeanRows = 5;
  Spellings counts;
  size_t rows = 0;
  for (const auto& [spelling, count] : spellings) {
    counts[classes.by_spelling.at(spelling)] += count;
    rows += count;
  }
  std::vector<std::string> lone;
  for (const auto& [label, count] : counts)
    if (count == 1) lone.push_back(excerpt(label));
  if (!lone.empty() && rows >= kLeastMeanRows * counts.size())
    warnings.push_back(tr("{}: only one row each has the label {}; is that meant?", source, short_list(lone)));
}

int32_t number_of(const std::vector<std::string>& labels, const std::string& label) {
  return static_cast<int32_t>(std::ranges::lower_bound(labels, label) - labels.begin());
}

// Of those that are not empty.
Spellings count_cells(const Grid& grid, size_t column) {
  std::unordered_map<std::string_view, int64_t> counts;
  for (size_t row = 0; row < grid.size(); ++row) ++counts[grid[row].cell(column)];
  counts.erase("");
  Spellings cells;
  for (const auto& [cell, count] : counts) cells[to_nfc(cell)] += count;
  return cells;
}

// Several columns may be one for each label, or else each hold a label, as "tag 1" and "tag 2" do.
bool hold_names(const Grid& grid, const ColumnList& columns) {
  for (size_t row = 0; row < grid.size(); ++row)
    for (const size_t column : columns)
      if (!grid[row].cell(column).empty()) return !parse_bit(grid[row].cell(column));
  return false;
}

// The labels in those columns, or the names of the ones that say yes.
std::vector<std::string> marked_in(const Grid& grid, size_t row, const ColumnList& columns, bool are_names) {
  std::vector<std::string> names;
  for (const size_t column : columns) {
    const std::string_view cell = grid[row].cell(column);
    if (are_names && !cell.empty()) names.push_back(to_nfc(cell));
    const std::optional<bool> bit = are_names || cell.empty() ? false : parse_bit(cell);
    if (!bit) {
      fail(
          "{}, line {}: {} holds {}. With a column for each label, each cell is 0 or 1; mend it, or name other columns "
          "with --label",
          grid.source, grid[row].line(), grid.title(column), excerpt(cell));
    }
    if (*bit) names.push_back(grid.names[column].empty() ? std::to_string(column + 1) : to_nfc(grid.names[column]));
  }
  return names;
}

}  // namespace

ProblemType Rows::find_problem(const TableOptions& options) const {
  const Grid& grid = *grid_;
  const std::vector<std::string>& known = options.known_labels;
  if (options.known_problem != ProblemType::single) return options.known_problem;
  if (options.problem && known.empty()) return *options.problem;
  if (options.problem == ProblemType::single || (choice_.label.size() > 1 && !known.empty()))
    return ProblemType::single;
  if (choice_.label.size() > 1) {
    const bool are_names = hold_names(grid, choice_.label);
    for (size_t row = 0; row < grid.size(); ++row)
      if (marked_in(grid, row, choice_.label, are_names).size() != 1) return ProblemType::multi;
    return ProblemType::single;  // one-hot
  }
  const size_t column = choice_.label[0];
  Spellings cells = count_cells(grid, column);
  for (const std::string& mark : marks_of_no_label(cells)) cells.erase(mark);
  const std::set<std::string> known_set(known.begin(), known.end());
  if (std::ranges::all_of(cells, [&](const auto& entry) { return known_set.contains(entry.first); }))
    return ProblemType::single;
  const std::string title = fmt::format("{}: {}", grid.source, grid.title(column));
  const ProblemType found = problem_of(cells, likely_meaning_of(grid.names[column]) == Meaning::score, title);
  if (found == ProblemType::single || known.empty()) return found;
  fail(
      "{} holds {}, and the model gives each text one label. If each different cell is one class, add --problem single",
      title, found == ProblemType::multi ? "lists" : "scores");
}

void Rows::find_thousands() {
  const Spellings cells = count_cells(*grid_, choice_.label[0]);
  thousands_ = thousands_in(cells);
  for (const auto& [cell, count] : cells) {
    const std::optional<double> amount = parse_amount(cell, thousands_), decimal = parse_amount(cell, Thousands::none);
    if (!amount || !decimal || amount == decimal) continue;
    return warnings.push_back(fmt::format("{}: reading {} as {}", grid_->source, excerpt(cell), *amount));
  }
}

std::optional<double> Rows::score_in(const Grid::Row& row) const {
  const std::string_view cell = row.cell(choice_.label[0]);
  if (const std::optional<double> amount = parse_amount(cell, thousands_)) return amount;
  // Of a pair, "yes" says that it matches. Among numbers, an "x" is a missing one.
  const std::optional<bool> bit = has_second() && cell.size() > 1 ? parse_bit(cell) : std::nullopt;
  return bit ? std::optional<double>(*bit) : std::nullopt;
}

// Among a few small numbers, the last may be the sum of the others by chance.
void Rows::leave_out_total() {
  constexpr int64_t kLeastRows = 10;
  double others = 0, largest = 0;
  for (int64_t row = 0; row + 1 < size(); ++row)
    others += score(row), largest = std::max(largest, std::abs(score(row)));
  const double last = score(size() - 1);
  if (size() < kLeastRows || std::abs(last) < 2 * largest || std::abs(last - others) >= 1e-6 * std::abs(last)) return;
  warn("left out", {(*grid_)[rows_.back()].line()}, "that holds the total of the others");
  rows_.pop_back();
}

void Rows::read_labels(const TableOptions& options) {
  if (problem == ProblemType::regression) {
    leave_out_total();
    const std::string& name = grid_->names[choice_.label[0]];
    labels = !options.known_labels.empty() ? options.known_labels : std::vector{name.empty() ? "score" : to_nfc(name)};
  } else if (problem == ProblemType::multi || choice_.label.size() > 1) {
    read_label_sets(options);
  } else {
    read_classes(options);
  }
}

Classes Rows::name_labels(const Spellings& spellings, const TableOptions& options) {
  Classes merged = merge_spellings(spellings, options.known_labels);
  if (!merged.merged.empty()) warnings.push_back(tr("{}: merged labels, reading {}", grid_->source, merged.merged));
  for (const auto& [spelling, name] : merged.by_spelling) labels.push_back(name);
  std::ranges::sort(labels);
  labels.erase(std::unique(labels.begin(), labels.end()), labels.end());
  if (options.known_labels.empty()) warn_of_lone_labels(spellings, merged, grid_->source, warnings);
  return merged;
}

void Rows::read_classes(const TableOptions& options) {
  const size_t column = choice_.label[0];
  const auto cell_of = [&](uint32_t row) { return (*grid_)[row].cell(column); };
  std::unordered_map<std::string_view, int64_t> cells;  // first to its count, and then to its class
  for (const uint32_t row : rows_) ++cells[cell_of(row)];
  const auto spelling_of_label = [](std::string_view cell) {
    const auto items = parse_list(cell);
    return to_nfc(items && items->size() == 1 ? trim_cell(items->front()) : cell);
  };
  Spellings spellings;
  for (const auto& [cell, count] : cells) spellings[spelling_of_label(cell)] += count;

  std::set<std::string> marks = options.problem ? std::set<std::string>() : marks_of_no_label(spellings);
  for (const std::string& label : options.known_labels) marks.erase(label);
  for (const std::string& mark : marks) spellings.erase(mark);
  const Classes merged = name_labels(spellings, options);
  for (auto& [cell, number] : cells) {
    const auto name = merged.by_spelling.find(spelling_of_label(cell));
    number = name == merged.by_spelling.end() ? -1 : number_of(labels, name->second);
  }

  std::vector<int64_t> unlabelled;
  classes.reserve(rows_.size());
  std::erase_if(rows_, [&](uint32_t row) {
    const int64_t number = cells[cell_of(row)];
    number < 0 ? unlabelled.push_back((*grid_)[row].line()) : classes.push_back(static_cast<int32_t>(number));
    return number < 0;
  });
  if (!unlabelled.empty())
    warn("left out", unlabelled, fmt::format("marked {} as unlabelled", excerpt(*marks.begin())));
}

void Rows::read_label_sets(const TableOptions& options) {
  const Grid& grid = *grid_;
  const ColumnList& from = choice_.label;
  const std::vector<std::string>& known = options.known_labels;
  const std::set<std::string> known_set(known.begin(), known.end());
  const Spellings cells = count_cells(grid, from[0]);
  const std::string_view separator = find_label_separator(cells, known);
  const bool are_names = hold_names(grid, from), is_multi_hot = are_multi_hot(cells);
  const auto names_in = [&](size_t row) {
    if (from.size() > 1) return marked_in(grid, row, from, are_names);
    const std::string cell = to_nfc(grid[row].cell(from[0]));
    std::vector<std::string> items = known_set.contains(cell) ? std::vector{cell} : split_labels(cell, separator);
    if (!is_multi_hot) return items;
    std::vector<std::string> positions;
    for (size_t i = 0; i < items.size(); ++i)
      if (parse_bit(items[i]) == true) positions.push_back(std::to_string(i));
    return positions;
  };
  const std::set<std::string> marks = from.size() > 1 ? std::set<std::string>() : marks_of_no_label(cells);
  std::vector<int64_t> unlabelled;
  std::erase_if(rows_, [&](uint32_t row) {
    const std::string cell(grid[row].cell(from[0]));
    const bool is_mark = marks.contains(cell) && !known_set.contains(cell);
    if (is_mark) unlabelled.push_back(grid[row].line());
    return is_mark;
  });
  if (!unlabelled.empty())
    warn("left out", unlabelled, fmt::format("marked {} as unlabelled", excerpt(*marks.begin())));

  std::map<std::vector<std::string>, int32_t> sets;
  Spellings spellings;
  std::vector<int64_t> blank;
  for (const uint32_t row : rows_) {
    const std::vector<std::string> names = names_in(row);
    if (problem == ProblemType::single && names.size() != 1) {
      fail("{}, line {}: expected a 1 in one of {}, but {} have one", grid.source, grid[row].line(),
           titles_of(grid, from, ", "), names.size());
    }
    for (const std::string& name : names) ++spellings[name];
    set_of_row_.push_back(sets.emplace(names, sets.size()).first->second);
    if (std::ranges::all_of(from, [&](size_t column) { return grid[row].cell(column).empty(); }))
      blank.push_back(grid[row].line());
  }
  if (spellings.empty()) fail("{}: no row has a label in {}", grid.source, titles_of(grid, from, ", "));
  warn("kept", blank, "with an empty label, as texts to which none applies; remove any that are not labelled yet");

  const Classes merged = name_labels(spellings, options);
  label_sets_.resize(sets.size());
  for (const auto& [names, number] : sets) {
    std::set<int32_t> numbers;
    for (const std::string& name : names) numbers.insert(number_of(labels, merged.by_spelling.at(name)));
    label_sets_[number].assign(numbers.begin(), numbers.end());
  }
  if (problem == ProblemType::single)
    classes = transformed(set_of_row_, [&](int32_t set) { return label_sets_[set][0]; });
}

}  // namespace heed::data
