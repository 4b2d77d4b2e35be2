// Reads CSV, TSV and JSON Lines as people save them. Columns are found by their names or by what they hold.
// Cells come trimmed. A table without rows or without the wanted columns is an error.
#pragma once

#include <heed/data/text.h>

#include <string>
#include <vector>

namespace heed::data {

// A column is given by its name, or by its number from 1. One that is left empty is found.
struct TableOptions {
  std::string text = {};   // "a,b" is a pair of columns
  std::string label = {};  // of scored pairs, the score
  std::string source = {};
  std::string target = {};
  std::string encoding = std::string(kDefaultEncoding);
  TextForm form = TextForm::composed;  // of the texts; labels and names are always composed
};

// The caller shows the description and the warnings.
template <typename Row>
struct Table {
  std::vector<Row> rows;    // never empty; in the file's order
  std::string description;  // "reviews.csv: 120 rows; text from 'Review', label from 'Stars'"
  std::vector<std::string> warnings;
  std::vector<std::string> text_columns = {};  // the names of those that were taken, where the file gives any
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

struct ScoredPair {
  std::string first;
  std::string second;
  double score;

  bool operator==(const ScoredPair&) const = default;
};

// Whether `path` holds a table and not prose. It does if a column is given, if it is a toy table, if it ends in .csv,
// .tsv or .jsonl, or if nearly every line of its first megabyte has the same number of tabs between its words. A pipe
// is never opened.
bool is_table(const std::string& path, const TableOptions& options = {});

Table<LabelledText> read_labelled_texts(const std::string& path, const TableOptions& options = {});
Table<TextPair> read_text_pairs(const std::string& path, const TableOptions& options = {});
Table<ScoredPair> read_scored_pairs(const std::string& path, const TableOptions& options = {});
// The cells of the text column. Where there are two, as in a table of pairs, each row gives both.
Table<std::string> read_text_column(const std::string& path, const TableOptions& options = {});

}  // namespace heed::data
