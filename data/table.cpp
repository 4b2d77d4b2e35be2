#include <heed/autograd/error.h>
#include <heed/data/detail/columns.h>
#include <heed/data/detail/text_decoder.h>
#include <heed/data/detail/unicode.h>
#include <heed/data/table.h>
#include <heed/data/toy.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <unordered_set>

namespace heed::data {
namespace {

using detail::Choice;
using detail::Grid;
using detail::Record;
using detail::Wanted;

std::string extension_of(std::string_view path) {
  const size_t dot = path.rfind('.');
  return dot == path.npos ? "" : detail::fold_name(path.substr(dot + 1));
}

bool is_json_lines(std::string_view text, std::string_view path) {
  const std::string extension = extension_of(path);
  if (extension == "jsonl" || extension == "ndjson" || extension == "json") return true;
  const std::string_view start = detail::trim_cell(text);
  return start.starts_with("{\"") && detail::trim_cell(start.substr(0, start.find('\n'))).ends_with('}');
}

Grid read_grid(const std::string& path, const TableOptions& options) {
  const std::string text = read_text(path, options.encoding, options.form);
  std::vector<std::string> given = detail::split_cells(options.text, ',');
  given.insert(given.end(), {options.text, options.label, options.source, options.target});
  const bool is_json = is_json_lines(text, path);
  detail::check_table_limits(text, path, is_json ? "" : "\t;,|");
  Grid grid = is_json ? detail::parse_json_lines(text, path) : detail::parse_delimited(text, given);
  if (grid.names.size() > detail::kMaxColumns)
    fail("{} has more than {} columns; keep those with the texts and the labels", path, detail::kMaxColumns);
  if (grid.records.empty() || grid.names.empty())
    fail("{} has {}no rows; give a table with one example in each row", path,
         grid.names.empty() ? "" : "a header but ");
  for (std::string& name : grid.names) name = detail::to_nfc(name);
  return grid;
}

// Extra cells mostly come of a separator inside a text that lacks its quotes. They go back into the text where the
// space after the separator, or the place of the label, shows that they belong there.
template <typename IsLabel>
void rejoin_text(Record& record, const Grid& grid, const Choice& choice, const IsLabel& is_label) {
  std::vector<size_t> texts = choice.texts;
  std::sort(texts.begin(), texts.end());
  const bool label_follows = choice.label && *choice.label > texts.back();
  if (label_follows && is_label(record.cell(*choice.label))) return;
  size_t extra = record.width() - grid.names.size();
  const auto join = [&](size_t column, size_t count) {
    const auto next = record.cells.begin() + static_cast<int64_t>(column) + 1;
    const auto end = next + static_cast<int64_t>(count);
    for (auto cell = next; cell != end; ++cell) (record.cells[column] += grid.separator) += *cell;
    record.cells.erase(next, end);
    extra -= count;
  };
  for (const size_t column : texts) {
    size_t count = 0;
    while (count < extra && record.cells[column + 1 + count].starts_with(' ')) ++count;
    join(column, count);
  }
  if (label_follows && is_label(record.cell(*choice.label + extra))) join(texts.back(), extra);
}

// Returns the lines of the rows that had extra cells.
std::vector<int64_t> mend_long_rows(Grid& grid, const Choice& choice, Wanted wanted) {
  std::unordered_set<std::string_view> labels;
  for (const Record& record : grid.records)
    if (choice.label && record.width() <= grid.names.size()) labels.insert(record.cell(*choice.label));
  const auto is_label = [&](std::string_view cell) {
    return wanted == Wanted::scored_pairs ? detail::parse_number(cell).has_value() : labels.contains(cell);
  };
  std::vector<int64_t> lines;
  for (Record& record : grid.records) {
    if (record.width() <= grid.names.size()) continue;
    lines.push_back(record.line);
    rejoin_text(record, grid, choice, is_label);
  }
  return lines;
}

std::string describe_columns(const Grid& grid, const Choice& choice, Wanted wanted) {
  const auto title = [&](size_t column) { return detail::column_title(grid, column); };
  if (wanted == Wanted::text_pairs)
    return fmt::format("source from {}, target from {}", title(choice.texts[0]), title(choice.texts[1]));
  std::string columns = "text from " + title(choice.texts[0]);
  if (choice.texts.size() == 2) columns += " and " + title(choice.texts[1]);
  if (choice.label)
    columns += fmt::format(", {} from {}", wanted == Wanted::scored_pairs ? "score" : "label", title(*choice.label));
  return columns;
}

// Every kind of table is read as one or two texts and, if it has one, a label.
Table<LabelledText> read_rows(const std::string& path, const TableOptions& options, Wanted wanted) {
  Grid grid = read_grid(path, options);
  const Choice choice = detail::choose_columns(grid, wanted, options, path);
  const std::vector<int64_t> long_rows = mend_long_rows(grid, choice, wanted);

  Table<LabelledText> table;
  const bool paired = choice.texts.size() == 2;
  std::vector<int64_t> incomplete;
  std::vector<int64_t> unscored;
  // JSON's escapes may spell a decomposed letter even in a composed file.
  const auto text_of = [&](std::string_view cell) {
    return options.form == TextForm::composed ? detail::to_nfc(cell) : std::string(cell);
  };
  for (const Record& record : grid.records) {
    LabelledText row{text_of(record.cell(choice.texts[0])), text_of(paired ? record.cell(choice.texts[1]) : ""),
                     detail::to_nfc(choice.label ? record.cell(*choice.label) : "")};
    if (row.text.empty() || (paired && row.second.empty()) || (choice.label && row.label.empty())) {
      incomplete.push_back(record.line);
    } else if (wanted == Wanted::scored_pairs && !detail::parse_number(row.label)) {
      unscored.push_back(record.line);
    } else {
      table.rows.push_back(std::move(row));
    }
  }

  const std::string columns = describe_columns(grid, choice, wanted);
  if (table.rows.empty()) {
    fail("{} has no usable rows: with {}, each has {}. Fill them in, or choose other columns with {}", path, columns,
         unscored.empty() ? "an empty cell" : "an empty cell or a score that is not a number",
         wanted == Wanted::text_pairs ? "--source and --target" : "--text and --label");
  }
  table.description = fmt::format("{}: {}; {}", path, detail::count_of(table.rows.size(), "row"), columns);
  for (const size_t column : choice.texts) table.text_columns.push_back(grid.names[column]);
  const auto warn = [&](std::string_view verb, const std::vector<int64_t>& lines, std::string_view why) {
    const std::string what = fmt::format("{} {} {}", verb, detail::count_of(lines.size(), "row"), why);
    detail::warn_of_lines(table.warnings, path, what, lines);
  };
  warn("left out", incomplete, choice.label ? "with an empty text or label" : "with an empty text");
  warn("left out", unscored, "whose score is not a number");
  warn("kept", long_rows, "with extra cells; a text that holds the separator needs quotes round it");
  warn("kept", grid.stray_quotes, "with quotes that enclose no whole cell, and read those as text");
  return table;
}

template <typename Row>
Table<Row> without_rows(const Table<LabelledText>& table) {
  return {{}, table.description, table.warnings, table.text_columns};
}

// Tabs that indent a line, or trail it, part no columns.
bool has_even_tabs(std::string_view text) {
  std::vector<size_t> tabs;
  for (size_t start = 0, end = 0; start < text.size(); start = end + 1) {
    end = std::min(text.find('\n', start), text.size());
    const std::string_view line = detail::trim_cell(text.substr(start, end - start));
    if (!line.empty()) tabs.push_back(std::count(line.begin(), line.end(), '\t'));
  }
  const size_t usual = detail::commonest(tabs);
  return usual > 0 && tabs.size() > 1 && std::count(tabs.begin(), tabs.end(), usual) * 10 >= std::ssize(tabs) * 9;
}

}  // namespace

bool is_table(const std::string& path, const TableOptions& options) {
  if (!(options.text + options.label + options.source + options.target).empty()) return true;
  if (path.starts_with(kToyPrefix)) {
    const ToyKind kind = toy_corpus(path.substr(kToyPrefix.size())).kind;
    return kind == ToyKind::labelled || kind == ToyKind::pairs;
  }
  const std::string extension = extension_of(path);
  if (extension == "csv" || extension == "tsv" || extension == "jsonl" || extension == "ndjson") return true;
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored) &&
         has_even_tabs(detail::read_start_of_text(path, options.encoding));
}

Table<LabelledText> read_labelled_texts(const std::string& path, const TableOptions& options) {
  Table<LabelledText> table = read_rows(path, options, Wanted::labelled_texts);
  std::unordered_set<std::string_view> labels;
  std::map<std::string, std::string_view> spellings;
  for (const LabelledText& row : table.rows) {
    if (!labels.insert(row.label).second || !detail::has_letter(row.label)) continue;
    const auto [known, is_new] = spellings.emplace(detail::fold_name(row.label), row.label);
    if (is_new) continue;
    table.warnings.push_back(fmt::format("{}: the labels {} and {} are two classes; if they are one, spell them alike",
                                         path, detail::excerpt(known->second), detail::excerpt(row.label)));
    break;
  }
  return table;
}

Table<TextPair> read_text_pairs(const std::string& path, const TableOptions& options) {
  Table<LabelledText> read = read_rows(path, options, Wanted::text_pairs);
  Table<TextPair> table = without_rows<TextPair>(read);
  for (LabelledText& row : read.rows) table.rows.push_back({std::move(row.text), std::move(row.second)});
  return table;
}

Table<ScoredPair> read_scored_pairs(const std::string& path, const TableOptions& options) {
  Table<LabelledText> read = read_rows(path, options, Wanted::scored_pairs);
  Table<ScoredPair> table = without_rows<ScoredPair>(read);
  for (LabelledText& row : read.rows)
    table.rows.push_back({std::move(row.text), std::move(row.second), detail::parse_number(row.label).value_or(0)});
  return table;
}

Table<std::string> read_text_column(const std::string& path, const TableOptions& options) {
  Table<LabelledText> read = read_rows(path, options, Wanted::texts);
  Table<std::string> table = without_rows<std::string>(read);
  for (LabelledText& row : read.rows) {
    table.rows.push_back(std::move(row.text));
    if (!row.second.empty()) table.rows.push_back(std::move(row.second));
  }
  return table;
}

}  // namespace heed::data
