// Reads tables as people save them: CSV, TSV, JSON, fastText, .xlsx, or a folder with a folder for each class. Columns
// are found by their names or by what they hold. Cells come trimmed. Where two columns could be meant, or none, that is
// an error.
#pragma once

#include <heed/autograd/problem.h>
#include <heed/data/text.h>

#include <optional>
#include <string>
#include <vector>

namespace heed::data {

struct Column {
  std::string name;    // empty if the file has no header
  int64_t number = 0;  // from 1

  bool operator==(const Column&) const = default;
};

// Those that were read. Several in one list are joined into one text, as a title and a body are.
struct Columns {
  std::vector<Column> text = {};    // or the source, or the words
  std::vector<Column> second = {};  // of a pair, or the target
  std::vector<Column> label = {};   // or the score, or the tags
  int64_t count = 0;                // in the whole table

  bool operator==(const Columns&) const = default;
};

// A column is given by its name, or by its number from 1, and "a+b" joins two. One that is left empty is found.
struct TableOptions {
  std::string text = {};   // "a,b" is a pair of columns
  std::string label = {};  // of scored pairs, the score
  std::string source = {};
  std::string target = {};
  std::string encoding = std::string(kDefaultEncoding);
  TextForm form = TextForm::composed;       // of the texts; labels and names are always composed
  std::string sheet = {};                   // of a workbook
  std::optional<ProblemType> problem = {};  // what the labels are, whatever they look like
  bool may_be_lines = false;  // one column would do, so a comma with a space after it may be part of a text

  // From a model, or from the file that it learns from.
  Columns known = {};                          // are read where the table has them, and no others are given
  std::vector<std::string> known_labels = {};  // a label that differs only in case or as a number is spelled like these
  ProblemType known_problem = ProblemType::single;  // that goes with those labels
};

// The caller shows the description and the warnings.
template <typename Row>
struct Table {
  std::vector<Row> rows;    // never empty; in the file's order
  std::string description;  // "reviews.csv: 120 rows; text from 'Review', label from 'Stars'"
  std::vector<std::string> warnings;
  Columns columns = {};
  ProblemType problem = ProblemType::single;  // of labelled texts. Several labels are joined by spaces
};

struct LabelledText {
  std::string text;
  std::string second;  // of a pair: empty in every row of a table, or in none
  std::string label;

  bool operator==(const LabelledText&) const = default;
};

struct TextPair {
  std::string source;
  std::string target;

  bool operator==(const TextPair&) const = default;
};

// Whether it holds a table and not prose. It does if a column is given, if its name or its start is that of a format
// above, or if nearly every line of its first megabyte has the same number of tabs between its words, or
// of commas, semicolons or bars with no space after them.
bool is_table(const File& file, const TableOptions& options = {});
// Whether the line names two columns or more, or is a row of JSON that has a text.
bool is_table_header(std::string_view line, const TableOptions& options = {});

Table<LabelledText> read_labelled_texts(const File& file, const TableOptions& options = {});
Table<TextPair> read_text_pairs(const File& file, const TableOptions& options = {});

}  // namespace heed::data
