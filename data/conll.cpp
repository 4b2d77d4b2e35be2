#include <heed/autograd/error.h>
#include <heed/data/conll.h>
#include <heed/data/detail/column_names.h>
#include <heed/data/detail/grid.h>
#include <heed/data/detail/unicode.h>

#include <algorithm>
#include <unordered_set>

namespace heed::data {
namespace {

using detail::Record;

// Between tabs a word may hold spaces, as "Hà Nội" does. A blank line has no cells.
std::vector<Record> split_columns(std::string_view text, std::string_view path) {
  detail::check_table_limits(text, path, "\t ");
  std::vector<Record> records;
  for (const std::string& whole_line : split_lines(text)) {
    const std::string_view line = detail::trim_cell(whole_line);
    Record record{std::ssize(records) + 1, detail::split_cells(line, line.find('\t') == line.npos ? ' ' : '\t')};
    std::erase_if(record.cells, [](const std::string& cell) { return detail::trim_cell(cell).empty(); });
    if (record.cell(0) == "-DOCSTART-") record.cells.clear();
    records.push_back(std::move(record));
  }
  return records;
}

std::string_view tag_of(const Record& record) { return record.cell(record.cells.size() - 1); }

// "#" and "#hashtag" are also words. Those have all the columns, and a tag in the last. Returns the number of columns.
size_t drop_comments(std::vector<Record>& records) {
  std::unordered_set<std::string> tags = {"O", "#"};
  std::vector<size_t> widths;
  for (const Record& record : records) {
    if (record.cells.empty() || record.cell(0).starts_with('#')) continue;
    tags.emplace(tag_of(record));
    widths.push_back(record.cells.size());
  }
  const size_t columns = std::max<size_t>(2, detail::commonest(widths));
  bool in_sentence = false;
  std::vector<Record> kept;
  for (Record& record : records) {
    if (record.cell(0).starts_with('#')) {
      const std::string_view tag = tag_of(record);
      const bool is_tag = tags.contains(std::string(tag)) || (tag.size() > 2 && tag[1] == '-');
      if (record.cells.size() != columns || !(is_tag || (in_sentence && record.cell(0) != "#"))) continue;
    }
    in_sentence = !record.cells.empty();
    kept.push_back(std::move(record));
  }
  records = std::move(kept);
  return columns;
}

void drop_column_names(std::vector<Record>& records) {
  const auto first = std::find_if(records.begin(), records.end(), [](const Record& r) { return !r.cells.empty(); });
  if (first == records.end() || first->cells.size() < 2) return;
  const std::string name = detail::fold_name(tag_of(*first));
  if (name == "tag" || name == "tags" || name == "ner" || detail::meaning_of(name) == detail::Meaning::label) {
    const auto same_tag = [&](const Record& record) { return tag_of(record) == tag_of(*first); };
    if (std::none_of(first + 1, records.end(), same_tag)) records.erase(first);
  }
}

// Whether the first column counts the words of each sentence.
bool numbers_words(const std::vector<Record>& records) {
  int64_t number = 0;
  return std::all_of(records.begin(), records.end(), [&](const Record& record) {
    number = record.cells.empty() ? 0 : number + 1;
    return number == 0 || record.cell(0) == std::to_string(number);
  });
}

}  // namespace

Table<TaggedSentence> read_conll(const std::string& path, std::string_view encoding, TextForm form) {
  constexpr std::string_view kLayout =
      "A CoNLL file has one word on each line, then a tab or a space, then its tag, and a blank line after each "
      "sentence";
  std::vector<Record> records = split_columns(read_text(path, encoding, form), path);
  const size_t columns = drop_comments(records);
  drop_column_names(records);
  const size_t word_column = columns > 2 && numbers_words(records) ? 1 : 0;

  Table<TaggedSentence> table;
  std::vector<int64_t> long_lines;
  size_t words = 0;
  size_t phrases = 0;
  size_t untagged = 0;
  bool in_sentence = false;
  for (const Record& record : records) {
    if (!record.cells.empty()) {
      if (record.cells.size() < columns) {
        fail("{}, line {}: expected {} columns with the tag last, but found {}, starting with {}. {}", path,
             record.line, columns, record.cells.size(), detail::excerpt(record.cell(0)), kLayout);
      }
      if (record.cells.size() > columns) long_lines.push_back(record.line);
      if (!in_sentence) table.rows.emplace_back();
      const std::string& word = table.rows.back().words.emplace_back(record.cell(word_column));
      untagged += table.rows.back().tags.emplace_back(detail::to_nfc(tag_of(record))) == "_";
      phrases += std::count(word.begin(), word.end(), ' ') >= 3;
      ++words;
    }
    in_sentence = !record.cells.empty();
  }
  if (words == 0) fail("{} holds no tagged words. {}", path, kLayout);
  if (phrases * 2 > words) fail("{} has whole sentences in its first column. {}", path, kLayout);
  if (untagged * 2 > words) fail("{} has '_' for most tags, as CoNLL-U has; put the column of tags last", path);

  table.description = fmt::format("{}: {}, {}; words from column {}, tags from column {}", path,
                                  detail::count_of(table.rows.size(), "sentence"), detail::count_of(words, "word"),
                                  word_column + 1, columns);
  const std::string what = fmt::format("took the first cell and the last from {} with extra cells",
                                       detail::count_of(long_lines.size(), "line"));
  detail::warn_of_lines(table.warnings, path, what, long_lines);
  return table;
}

}  // namespace heed::data
