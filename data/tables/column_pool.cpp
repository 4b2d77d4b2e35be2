#include <heed/autograd/error.h>
#include <heed/data/tables/column_pool.h>

namespace heed::data {

void ColumnPool::take_given_texts() {
  if (options_.text.empty()) return take_given("--source", options_.source, "--target", options_.target);
  const auto [first, second] = split_given_pair(grid_, "--text", options_.text);
  take_given("--text", first, "--text", second);
}

void ColumnPool::take_given_pair() {
  if (!options_.text.empty() && options_.source.empty()) take_given_texts();
  const bool by_label = options_.target.empty();
  take_given("--source", options_.source, by_label ? "--label" : "--target",
             by_label ? options_.label : options_.target);
}

ColumnList ColumnPool::take_given_label(bool may_be_several) {
  ColumnList label;
  for (const std::string& name : split_names(grid_, "--label", options_.label, ','))
    label = label + take_given("--label", name);
  if (label.size() > 1 && !may_be_several) fail("--label: expected one column, but '{}' names more", options_.label);
  return label;
}

void ColumnPool::take_given(std::string_view flag, std::string_view text, std::string_view second_flag,
                            std::string_view second) {
  if (choice_.text.empty()) choice_.text = take_given(flag, text);
  if (choice_.second.empty()) choice_.second = take_given(second_flag, second);
}

ColumnList ColumnPool::take_given(std::string_view flag, std::string_view value) {
  ColumnList columns = given_columns(grid_, flag, value);
  for (const size_t column : columns) {
    if (taken_[column]) fail("{}: {} is given twice; name two different columns", flag, grid_.title(column));
    taken_[column] = true;
  }
  told_ = told_ + columns;
  return columns;
}

void ColumnPool::take_known_texts(bool with_second) {
  if (!choice_.text.empty() || !choice_.second.empty()) return;
  choice_.text = take_known(options_.known.text);
  if (!choice_.text.empty() && with_second) choice_.second = take_known(options_.known.second);
}

void ColumnPool::take_known_label() {
  if (choice_.label.empty()) choice_.label = take_known(options_.known.label);
}

// All of them, or none.
ColumnList ColumnPool::take_known(const std::vector<Column>& known) {
  ColumnList columns = known_columns(grid_, known);
  if (has_known_layout()) {
    for (const Column& column : known) columns.push_back(column.number - 1);
  }
  std::erase_if(columns, [&](size_t column) { return column >= taken_.size() || taken_[column]; });
  if (columns.size() < known.size()) return {};
  told_ = told_ + columns;
  return take(columns);
}

bool ColumnPool::has_header() const { return std::ranges::count(grid_.names, "") < std::ssize(grid_.names); }

// Without names, a table of the same width is taken to have the same order, unless its labels are the longer.
bool ColumnPool::has_known_layout() const {
  const Columns& known = options_.known;
  if (has_header() || known.count != std::ssize(grid_.names) || known.text.empty()) return false;
  const auto length_of = [&](const Column& column) {
    return column.number <= known.count ? profiles_[column.number - 1].mean_bytes() : 0;
  };
  return known.label.empty() || length_of(known.label[0]) < length_of(known.text.back());
}

// A text that is not the model's own must be called one, or look like one.
void ColumnPool::report_replaced(const std::vector<Column>& known, const ColumnList& read, bool is_text) {
  if (read.empty() || !has_header() || std::ranges::count(told_, read[0]) > 0) return;
  for (const Column& column : known) {
    if (column.name.empty() || !known_columns(grid_, {column}).empty()) continue;
    const std::string lack =
        fmt::format("{} has no column {}, which the model learned from", grid_.source, excerpt(column.name));
    const Profile& guess = profiles_[read.back()];
    if (is_text && guess.meaning == Meaning::unknown && !guess.has_sentences() && grid_.names.size() > 1)
      fail("{}. The columns are {}; choose with --text", lack, list_columns(grid_));
    return choice_.warnings.push_back(fmt::format("{}; reading {}", lack, titles_of(grid_, read, " + ")));
  }
}

Choice ColumnPool::finish() {
  for (const size_t column : choice_.text + choice_.second) {
    if (!grid_.lists.contains(column) || std::ranges::count(told_, column) > 0) continue;
    const bool is_read = std::ranges::count(choice_.text, column) > 0 || lists_answers(grid_.names[column]);
    if (is_read && profiles_[column].lists == profiles_[column].filled) continue;
    fail(
        "{}: {} holds lists, as chats and nested data do. `train gpt` learns chats. For other data, put each example "
        "in a row of its own or, to read the lists as they are spelled, name the column with --text, --source or "
        "--target",
        grid_.source, grid_.title(column));
  }
  if (grid_.lists_documents) return choice_;
  report_replaced(options_.known.text, choice_.text, /*is_text=*/true);
  report_replaced(options_.known.second, choice_.second, /*is_text=*/false);
  report_replaced(options_.known.label, choice_.label, /*is_text=*/false);

  choice_.unread = free([](const Profile& c) { return !c.is_id(); });
  const ColumnList prose = free([](const Profile& c) { return c.is_prose() && c.has_phrases(); });
  if (!prose.empty() && std::ranges::count(told_, choice_.text[0]) == 0) {
    choice_.warnings.push_back(tr("{}: the text in {} is not read. To read it, name the columns with {}", grid_.source,
                                  titles_of(grid_, prose, " and "), kTextFlag));
  }
  return choice_;
}

ColumnList ColumnPool::free(const std::function<bool(const Profile&)>& test) const {
  ColumnList columns;
  for (size_t column = 0; column < profiles_.size(); ++column)
    if (!taken_[column] && profiles_[column].filled > 0 && test(profiles_[column])) columns.push_back(column);
  return columns;
}

ColumnList ColumnPool::named(Meaning meaning) const {
  ColumnList columns;
  for (size_t column = 0; column < profiles_.size(); ++column)
    if (!taken_[column] && profiles_[column].meaning == meaning) columns.push_back(column);
  prefer(columns, [](const Profile& c) { return c.filled > 0; });
  return columns;
}

void ColumnPool::prefer(ColumnList& columns, const std::function<bool(const Profile&)>& test, size_t least) const {
  ColumnList fewer = columns;
  std::erase_if(fewer, [&](size_t column) { return !test(profiles_[column]); });
  if (fewer.size() >= least) columns = fewer;
}

ColumnList ColumnPool::take(ColumnList columns) {
  for (const size_t column : columns) taken_[column] = true;
  return columns;
}

ColumnList ColumnPool::one_of(const ColumnList& columns, std::string_view role, std::string_view flag) {
  if (columns.size() > 1) fail_to_decide(columns, role, flag);
  return take(columns);
}

void ColumnPool::fail_to_find(std::string_view what, std::string_view flag) const {
  if (grid_.names.size() == 1) {
    fail(
        "{} has only one column ({}), so heed found no {}. Put tabs, commas or semicolons between the columns, and "
        "their names in the first line",
        grid_.source, list_columns(grid_), what);
  }
  fail("{}: found no {}. The columns are {}; choose with {}", grid_.source, what, list_columns(grid_), flag);
}

void ColumnPool::fail_to_decide(const ColumnList& columns, std::string_view role, std::string_view flag) const {
  fail("{}: the {} could be in {}; choose with {}{}", grid_.source, role, titles_of(grid_, columns, " or "), flag,
       has_header() ? "" : translated(". The columns are ") + list_columns(grid_));
}

}  // namespace heed::data
