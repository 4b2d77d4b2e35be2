#include <heed/autograd/error.h>
#include <heed/data/detail/column_names.h>
#include <heed/data/detail/columns.h>

#include <algorithm>
#include <unordered_set>

namespace heed::data::detail {
namespace {

// What a column holds. The counts are of cells that are not empty.
struct Profile {
  Meaning meaning = Meaning::unknown;
  size_t filled = 0;
  size_t distinct = 0;
  size_t content = 0;  // bytes in the distinct cells: large for text, small for labels
  size_t words = 0;
  size_t numbers = 0;
  size_t with_letters = 0;
  size_t with_digits = 0;
  size_t codes = 0;       // single words with a digit or a slash: "r17", an address, a date
  size_t increments = 0;  // numbers that are one more than the one above

  bool mostly(size_t count) const { return count * 10 > filled * 8; }
  bool repeats() const { return distinct * 2 <= filled; }
  bool has_sentences() const { return words >= 4 * filled && filled > 0; }
  bool counts_rows() const { return filled >= 3 && distinct == filled && increments * 2 >= filled; }
  bool is_id() const { return (meaning == Meaning::id && words < 2 * filled) || counts_rows(); }
  bool is_date() const { return mostly(with_digits) && with_letters == 0 && numbers == 0; }
  bool is_text() const { return !is_id() && with_letters * 2 > filled && !mostly(codes); }
};

Profile profile_column(const Grid& grid, size_t column) {
  constexpr size_t kSample = 5000;
  const std::string& name = grid.names[column];
  Profile profile{meaning_of(name)};
  if (profile.meaning == Meaning::unknown) profile.meaning = meaning_of(name.substr(name.rfind('.') + 1));
  std::unordered_set<std::string_view> seen;
  std::optional<double> above;
  // Runs of rows from all over the file, which may be sorted.
  const size_t stride = grid.records.size() / kSample + 1;
  for (size_t row = 0; row < grid.records.size(); ++row) {
    if (row / 10 % stride != 0) continue;
    const std::string_view cell = grid.records[row].cell(column);
    if (cell.empty()) continue;
    const std::optional<double> number = parse_number(cell);
    const size_t spaces = std::count(cell.begin(), cell.end(), ' ');
    ++profile.filled;
    if (seen.insert(cell).second) profile.content += cell.size();
    profile.words += spaces + 1;
    profile.numbers += number.has_value();
    profile.with_letters += has_letter(cell);
    profile.with_digits += cell.find_first_of("0123456789") != cell.npos;
    profile.codes += spaces == 0 && cell.find_first_of("0123456789/") != cell.npos;
    profile.increments += number && above && *number == *above + 1;
    above = number;
  }
  profile.distinct = seen.size();
  return profile;
}

using ColumnList = std::vector<size_t>;

class Chooser {
 public:
  Chooser(const Grid& grid, const TableOptions& options, const std::string& path)
      : grid_(grid), options_(options), path_(path), taken_(grid.names.size()) {
    for (size_t column = 0; column < grid.names.size(); ++column) profiles_.push_back(profile_column(grid, column));
  }

  Choice labelled_texts() {
    ColumnList texts = given_texts();
    std::optional<size_t> label = given("--label", options_.label);
    if (!label) label = one_of(named(Meaning::label), "label", "--label");
    if (!label) label = one_of(named(Meaning::category), "label", "--label");
    if (texts.empty()) texts = named_pair(Meaning::first, Meaning::second);
    if (texts.empty()) texts = named_text();
    if (!label) label = one_of(likely_labels(texts.empty()), "label", "--label");
    if (!label) fail_to_find("column of labels, in which a few values repeat", "--label");
    if (texts.empty()) texts = named_pair(Meaning::source, Meaning::target);
    if (texts.empty()) {
      texts = likely_texts();
      // Two columns are a pair if nothing tells them apart, or only their last letters: "s1" and "s2".
      const auto stem = [&](size_t i) { return grid_.names[texts[i]].substr(0, grid_.names[texts[i]].size() - 1); };
      if (texts.size() > 2 || (texts.size() == 2 && stem(0) != stem(1))) fail_to_decide(texts, "text", kTextFlag);
    }
    if (texts.empty()) fail_to_find("column of text", "--text");
    return {texts, label};
  }

  Choice text_pairs() { return {two_texts("source and target", "--source and --target"), std::nullopt}; }

  Choice scored_pairs() {
    const ColumnList texts = given_texts();
    std::optional<size_t> score = given("--label", options_.label);
    const auto numeric = [](const Profile& column) { return column.mostly(column.numbers); };
    for (const Meaning meaning : {Meaning::score, Meaning::label}) {
      if (!score)
        score = one_of(free_columns([&](const Profile& c) { return c.meaning == meaning && c.numbers > 0; }), "score",
                       "--label");
    }
    if (!score) {
      score = one_of(free_columns([&](const Profile& c) { return numeric(c) && !c.is_id() && !is_aside(c); }), "score",
                     "--label");
    }
    if (!score) fail_to_find("column of numbers for the score", "--label");
    if (texts.size() == 1) fail("--text: scored pairs have two columns of text; name both, as in --text 1,2");
    return {texts.empty() ? two_texts("pair", "--text A,B") : texts, score};
  }

  Choice texts() {
    ColumnList texts = given_texts();
    given("--label", options_.label);
    if (texts.empty()) texts = named_pair(Meaning::first, Meaning::second);
    if (texts.empty()) texts = named_text();
    if (texts.empty()) texts = named_pair(Meaning::source, Meaning::target);
    if (texts.empty()) texts = likely_texts();
    if (texts.empty()) fail_to_find("column of text", "--text");
    if (texts.size() > 2) fail_to_decide(texts, "text", kTextFlag);
    return {texts, std::nullopt};
  }

 private:
  static constexpr std::string_view kTextFlag = "--text (for a pair, --text A,B)";

  static bool is_aside(const Profile& column) { return column.meaning == Meaning::aside || column.is_date(); }

  ColumnList two_texts(std::string_view role, std::string_view flags) {
    std::optional<size_t> source = given("--source", options_.source);
    std::optional<size_t> target = given("--target", options_.target);
    if (!source) {
      ColumnList texts = given_texts();
      if (texts.size() == 2) return texts;
      if (!texts.empty()) source = texts[0];
    }
    if (!source && !target) {
      ColumnList pair = named_pair(Meaning::first, Meaning::second);
      if (pair.empty()) pair = named(Meaning::language);
      if (pair.size() == 2) return pair;
    }
    if (!target) target = one_of(named(Meaning::target), "target", "--target");
    const size_t missing = !source + !target;
    // Alone, "source" as often says where a row came from.
    if (!source && target) source = one_of(named(Meaning::source), "source", "--source");
    if (source && target) return {*source, *target};

    ColumnList rest = free_columns([](const Profile& column) { return !column.is_id() && !is_aside(column); });
    if (rest.size() > missing) rest = likely_texts();
    if (rest.size() > missing) fail_to_decide(rest, role, flags);
    if (rest.size() < missing) fail_to_find(fmt::format("second column of text for the {}", role), flags);
    const Meaning first = profiles_[rest.front()].meaning;
    if (profiles_[rest.back()].meaning == Meaning::source || first == Meaning::label || first == Meaning::category)
      std::swap(rest.front(), rest.back());
    return {source.value_or(rest.front()), target.value_or(rest.back())};
  }

  // The columns that hold something, have no part yet, and pass the test.
  template <typename Test>
  ColumnList free_columns(const Test& test) const {
    ColumnList columns;
    for (size_t column = 0; column < profiles_.size(); ++column)
      if (!taken_[column] && profiles_[column].filled > 0 && test(profiles_[column])) columns.push_back(column);
    return columns;
  }

  // An empty column counts here: to take another in its place would hide the fault.
  ColumnList named(Meaning meaning) const {
    ColumnList columns = free_columns([&](const Profile& column) { return column.meaning == meaning; });
    for (size_t column = 0; columns.empty() && column < profiles_.size(); ++column)
      if (!taken_[column] && profiles_[column].meaning == meaning) columns.push_back(column);
    return columns;
  }

  ColumnList named_pair(Meaning first, Meaning second) {
    const ColumnList firsts = named(first);
    const ColumnList seconds = named(second);
    if (firsts.size() != 1 || seconds.size() != 1) return {};
    return {take(firsts[0]), take(seconds[0])};
  }

  ColumnList named_text() {
    ColumnList columns = named(Meaning::text);
    const auto called_text = [&](size_t column) { return fold_name(grid_.names[column]) == "text"; };
    if (std::any_of(columns.begin(), columns.end(), called_text))
      std::erase_if(columns, [&](size_t column) { return !called_text(column); });
    std::erase_if(columns, [&](size_t column) { return profiles_[column].counts_rows(); });
    const std::optional<size_t> text = one_of(columns, "text", kTextFlag);
    return text ? ColumnList{*text} : ColumnList{};
  }

  // The columns of words, less those that hold little beside the fullest.
  ColumnList likely_texts() const {
    ColumnList columns = free_columns([](const Profile& c) {
      return c.is_text() && !is_aside(c) && c.meaning != Meaning::label && c.meaning != Meaning::category;
    });
    if (columns.empty()) columns = free_columns([](const Profile& column) { return column.is_text(); });
    size_t most = 0;
    for (const size_t column : columns) most = std::max(most, profiles_[column].content);
    std::erase_if(columns, [&](size_t column) { return profiles_[column].content * 3 < most; });
    return columns;
  }

  ColumnList likely_labels(bool spare_the_text) const {
    constexpr size_t kFewRows = 20;  // in which a label need not repeat
    const Profile* text = nullptr;
    for (const size_t column : spare_the_text ? likely_texts() : ColumnList{})
      if (!text || profiles_[column].content > text->content) text = &profiles_[column];
    const auto possible = [&](const Profile& c) {
      return &c != text && !c.is_id() && !is_aside(c) && c.filled * 2 > std::min<size_t>(grid_.records.size(), 2000);
    };
    const auto classes = [&](const Profile& c) { return possible(c) && c.repeats() && c.distinct > 1; };
    ColumnList columns = free_columns(
        [&](const Profile& c) { return classes(c) && (c.meaning == Meaning::target || c.meaning == Meaning::score); });
    if (columns.empty()) columns = free_columns([&](const Profile& c) { return classes(c) && !c.has_sentences(); });
    if (columns.empty()) {
      columns = free_columns([&](const Profile& c) {
        const bool unique_codes = c.filled > 2 && c.distinct == c.filled && c.mostly(c.codes);
        return possible(c) && !c.has_sentences() && !unique_codes && (c.filled <= kFewRows || c.distinct == 1);
      });
    }
    return columns;
  }

  ColumnList given_texts() {
    ColumnList columns;
    const bool is_one_name = std::find(grid_.names.begin(), grid_.names.end(), options_.text) != grid_.names.end();
    for (const std::string& name : split_cells(options_.text, is_one_name ? '\n' : ','))
      if (const std::optional<size_t> column = given("--text", name)) columns.push_back(*column);
    if (columns.size() > 2) fail("--text: expected one column or a pair, but '{}' names more", options_.text);
    return columns;
  }

  std::optional<size_t> given(std::string_view flag, std::string_view value) {
    const std::string name = decode_text(trim_cell(value), flag);
    if (name.empty()) return std::nullopt;
    const std::vector<std::string>& names = grid_.names;
    const auto folds_alike = [&](const std::string& other) {
      return has_letter(other) && fold_name(other) == fold_name(name);
    };
    size_t column = std::find(names.begin(), names.end(), name) - names.begin();
    if (column == names.size()) column = std::find_if(names.begin(), names.end(), folds_alike) - names.begin();
    for (size_t index = 0; column == names.size() && index < names.size(); ++index)
      if (name == std::to_string(index + 1)) column = index;
    if (column == names.size())
      fail("{}: {} has no column '{}'. Give the name or the number of one of these: {}", flag, path_, name, listing());
    if (taken_[column]) fail("{}: {} is given twice; name two different columns", flag, column_title(grid_, column));
    return take(column);
  }

  size_t take(size_t column) {
    taken_[column] = true;
    return column;
  }

  std::optional<size_t> one_of(const ColumnList& columns, std::string_view role, std::string_view flag) {
    if (columns.size() > 1) fail_to_decide(columns, role, flag);
    return columns.empty() ? std::nullopt : std::optional(take(columns[0]));
  }

  // By name or, without one, by its first cell.
  std::string listing() const {
    constexpr size_t kShown = 20;
    std::string list;
    for (size_t column = 0; column < std::min(grid_.names.size(), kShown); ++column) {
      const std::string& name = grid_.names[column];
      list += fmt::format("{}{} {}", column == 0 ? "" : ", ", column + 1,
                          name.empty() ? "starting with " + excerpt(grid_.records[0].cell(column)) : excerpt(name));
    }
    return grid_.names.size() > kShown ? list + ", ..." : list;
  }

  [[noreturn]] void fail_to_find(std::string_view what, std::string_view flag) const {
    if (grid_.names.size() == 1) {
      fail(
          "{} has only one column ({}), so heed found no {}. Put tabs, commas or semicolons between the columns, and "
          "their names in the first line",
          path_, listing(), what);
    }
    fail("{}: found no {}. The columns are {}; choose with {}", path_, what, listing(), flag);
  }

  [[noreturn]] void fail_to_decide(const ColumnList& columns, std::string_view role, std::string_view flag) const {
    std::string list;
    for (const size_t column : columns) list += (list.empty() ? "" : " or ") + column_title(grid_, column);
    fail("{}: the {} could be in {}; choose with {}", path_, role, list, flag);
  }

  const Grid& grid_;
  const TableOptions& options_;
  const std::string& path_;
  std::vector<Profile> profiles_;
  std::vector<bool> taken_;
};

}  // namespace

Choice choose_columns(const Grid& grid, Wanted wanted, const TableOptions& options, const std::string& path) {
  // A source and a target are also two texts, and a label can be a target.
  TableOptions flags = options;
  if (wanted != Wanted::text_pairs && flags.text.empty()) flags.text = flags.source + "," + flags.target;
  if (wanted == Wanted::text_pairs && flags.target.empty()) flags.target = flags.label;
  Chooser chooser(grid, flags, path);
  switch (wanted) {
    case Wanted::labelled_texts: return chooser.labelled_texts();
    case Wanted::text_pairs: return chooser.text_pairs();
    case Wanted::scored_pairs: return chooser.scored_pairs();
    default: return chooser.texts();
  }
}

std::string column_title(const Grid& grid, size_t column) {
  return grid.names[column].empty() ? fmt::format("column {}", column + 1) : excerpt(grid.names[column]);
}

}  // namespace heed::data::detail
