#include <heed/autograd/error.h>
#include <heed/data/tables/column_names.h>
#include <heed/data/tables/rows.h>
#include <heed/data/text/unicode.h>

#include <algorithm>
#include <unordered_set>

namespace heed::data {
namespace {

bool is_for_prediction(Wanted wanted) { return wanted >= Wanted::inputs; }

std::string describe_choice(const Grid& grid, const Choice& choice, Wanted wanted, ProblemType problem) {
  const auto titles = [&](const ColumnList& columns) { return titles_of(grid, columns, " + "); };
  const bool writes = wanted == Wanted::text_pairs || wanted == Wanted::sources;
  std::string columns = tr("{} from {}", writes ? translated("source") : translated("text"), titles(choice.text));
  if (!choice.second.empty()) columns += (writes ? translated(", target from ") : " and ") + titles(choice.second);
  const char* answer = problem == ProblemType::regression ? translated("score")
                       : problem == ProblemType::multi    ? translated("several labels")
                                                          : translated("label");
  if (!choice.label.empty()) columns += tr(", {} from {}", answer, titles(choice.label));
  return columns;
}

// Extra cells mostly come of a separator inside a text that lacks its quotes. They go back into the text where the
// space after the separator, or the position of the label, shows that they belong there.
template <typename IsLabel>
std::vector<std::string> rejoin_text(const Grid::Row& row, const Grid& grid, const Choice& choice,
                                     const IsLabel& is_label) {
  std::vector<std::string> cells(row.width());
  for (size_t column = 0; column < cells.size(); ++column) cells[column] = row.as_written(column);
  ColumnList texts = choice.text + choice.second;
  std::ranges::sort(texts);
  const size_t label = choice.label.empty() ? 0 : choice.label[0];
  const bool label_follows = label > texts.back();
  if (label_follows && is_label(row.cell(label))) return cells;

  size_t extra = cells.size() - grid.names.size();
  const auto join = [&](size_t column, size_t count) {
    const auto next = cells.begin() + static_cast<int64_t>(column) + 1, end = next + static_cast<int64_t>(count);
    for (auto cell = next; cell != end; ++cell) (cells[column] += grid.separator) += *cell;
    cells.erase(next, end);
    extra -= count;
  };
  for (const size_t column : texts) {
    size_t count = 0;
    while (count < extra && cells[column + 1 + count].starts_with(' ')) ++count;
    join(column, count);
  }
  if (label_follows && is_label(trim_cell(cells[label + extra]))) join(texts.back(), extra);
  return cells;
}

// Words, paragraphs, or answers of which the first will do.
std::string text_of_list(std::string_view cell, const std::string& name) {
  const auto items = parse_list(cell);
  if (!items) return std::string(cell);
  if (lists_answers(name)) return items->empty() ? "" : items->front();
  return joined(*items, word_meaning_of(name) == WordMeaning::word ? " " : "\n");
}

}  // namespace

Rows::Rows(std::shared_ptr<Grid> grid, Wanted wanted, const TableOptions& options)
    : warnings(grid->warnings),
      grid_(std::move(grid)),
      choice_(choose_columns(*grid_, wanted, options)),
      form_(options.form) {
  warnings.insert(warnings.end(), choice_.warnings.begin(), choice_.warnings.end());
  columns = {to_remember(*grid_, choice_.text), to_remember(*grid_, choice_.second), to_remember(*grid_, choice_.label),
             std::ssize(grid_->names)};
  mend_long_rows(wanted);
  if (wanted == Wanted::labelled_texts) problem = find_problem(options);
  if (wanted == Wanted::scored_pairs) problem = ProblemType::regression;
  if (problem == ProblemType::regression) find_thousands();
  keep_whole_rows(wanted);
  if (wanted == Wanted::labelled_texts) read_labels(options);

  description =
      fmt::format("{}: {}; {}", grid_->source, count_of(rows_.size(), grid_->lists_documents ? "file" : "row"),
                  describe_choice(*grid_, choice_, wanted, problem));
  if (!choice_.unread.empty()) description += translated("; not read: ") + titles_of(*grid_, choice_.unread, ", ");
}

double Rows::score(int64_t row) const { return score_in((*grid_)[rows_[row]]).value_or(0); }

LabelledText Rows::operator[](int64_t row) const {
  const auto names = transformed(labels_of(row), [&](int32_t label) { return labels[label]; });
  return {text(row), second(row),
          problem == ProblemType::regression ? fmt::format("{}", score(row)) : data::joined(names, " ")};
}

std::vector<int32_t> Rows::labels_of(int64_t row) const {
  if (problem == ProblemType::multi) return label_sets_[set_of_row_[row]];
  return classes.empty() ? std::vector<int32_t>() : std::vector{classes[row]};
}

std::string Rows::joined(int64_t row, const ColumnList& from) const {
  std::string text;
  for (const size_t column : from) {
    const std::string_view cell = (*grid_)[rows_[row]].cell(column);
    if (cell.empty()) continue;
    const bool is_read = &from == &choice_.text || lists_answers(grid_->names[column]);
    text.append(text.empty() ? "" : "\n");
    if (is_read && grid_->lists.contains(column)) {
      text += text_of_list(cell, grid_->names[column]);
    } else {
      text += cell;
    }
  }
  return form_ == TextForm::composed ? to_nfc(text) : text;
}

void Rows::mend_long_rows(Wanted wanted) {
  Grid& grid = *grid_;
  const auto is_long = [&](size_t row) {
    return grid[row].size() > grid.names.size() && grid[row].width() > grid.names.size();
  };
  std::vector<size_t> long_rows;
  for (size_t row = 0; row < grid.size(); ++row)
    if (is_long(row)) long_rows.push_back(row);
  if (long_rows.empty()) return;

  std::unordered_set<std::string> seen;
  for (size_t row = 0; row < grid.size() && wanted == Wanted::labelled_texts; ++row)
    if (!is_long(row)) seen.emplace(grid[row].cell(choice_.label[0]));
  const auto is_label = [&](std::string_view cell) {
    return wanted == Wanted::scored_pairs ? parse_number(cell).has_value() : seen.contains(std::string(cell));
  };
  std::vector<int64_t> lines;
  for (const size_t row : long_rows) {
    lines.push_back(grid[row].line());
    const std::vector<std::string> cells = rejoin_text(grid[row], grid, choice_, is_label);
    if (cells.size() < grid[row].width()) grid.replace(row, cells);
  }
  warn("kept", lines, "with extra cells; a text that holds the separator needs quotes round it");
}

void Rows::keep_whole_rows(Wanted wanted) {
  std::vector<int64_t> incomplete, unscored;
  rows_.reserve(grid_->size());
  for (size_t number = 0; number < grid_->size(); ++number) {
    const Grid::Row row = (*grid_)[number];
    const auto lacks = [&](const ColumnList& from) {
      return !from.empty() && std::ranges::all_of(from, [&](size_t column) {
        return row.cell(column).empty() || (row.cell(column) == "[]" && lists_answers(grid_->names[column]));
      });
    };
    const bool lacks_label = problem != ProblemType::multi && lacks(choice_.label);
    if (!is_for_prediction(wanted) && (lacks(choice_.text) || lacks(choice_.second) || lacks_label)) {
      incomplete.push_back(row.line());
    } else if (problem == ProblemType::regression && !score_in(row)) {
      unscored.push_back(row.line());
    } else {
      rows_.push_back(number);
    }
  }
  if (rows_.empty()) {
    fail(
        "{} has no usable rows: with {}, each has {}. Fill them in, or choose other columns with {}", grid_->source,
        describe_choice(*grid_, choice_, wanted, problem),
        unscored.empty() ? "an empty cell" : "an empty cell or a score that is not a number, such as 1200.5 or 1.200,5",
        wanted == Wanted::text_pairs ? "--source and --target" : "--text and --label");
  }
  warn("left out", incomplete,
       grid_->lists_documents  ? "in no folder of a class"
       : choice_.label.empty() ? translated("with an empty text")
                               : translated("with an empty text or label"));
  warn("left out", unscored, translated("whose score is not a number"));
}

void Rows::warn(std::string_view verb, const std::vector<int64_t>& lines, std::string_view why) {
  const std::string what =
      fmt::format("{} {} {}", translated(verb), count_of(lines.size(), grid_->lists_documents ? "file" : "row"), why);
  if (grid_->lists_documents && !lines.empty()) return warnings.push_back(fmt::format("{}: {}", grid_->source, what));
  warn_of_lines(warnings, grid_->source, what, lines);
}

}  // namespace heed::data
