#include <heed/data/tables/rows.h>

#include <functional>

namespace heed::data {
namespace {

template <typename Row, typename Convert>
Table<Row> read_table(const File& file, const TableOptions& options, Wanted wanted, const Convert& convert) {
  const Rows rows(file, wanted, options);
  Table<Row> table{{}, rows.description, rows.warnings, rows.columns, rows.problem};
  table.rows.reserve(rows.size());
  for (int64_t row = 0; row < rows.size(); ++row) table.rows.push_back(convert(rows[row]));
  return table;
}

}  // namespace

Table<LabelledText> read_labelled_texts(const File& file, const TableOptions& options) {
  return read_table<LabelledText>(file, options, Wanted::labelled_texts, std::identity());
}

Table<TextPair> read_text_pairs(const File& file, const TableOptions& options) {
  return read_table<TextPair>(file, options, Wanted::text_pairs,
                              [](const LabelledText& row) { return TextPair{row.text, row.second}; });
}

}  // namespace heed::data
