// The usable rows of a table, each as one or two texts and perhaps a label. Training, `eval` and prediction all read
// through this. The texts stay in the grid until they are asked for.
#pragma once

#include <heed/data/tables/amounts.h>
#include <heed/data/tables/columns.h>
#include <heed/data/tables/formats.h>

namespace heed::data {

class Rows {
 public:
  Rows(const File& file, Wanted wanted, const TableOptions& options)
      : Rows(std::make_shared<Grid>(read_grid(file, options, GridUse::rows)), wanted, options) {}
  // It mends the grid's rows that were cut at a separator within their text.
  Rows(std::shared_ptr<Grid> grid, Wanted wanted, const TableOptions& options);

  int64_t size() const { return std::ssize(rows_); }
  bool has_second() const { return !choice_.second.empty(); }
  std::string text(int64_t row) const { return joined(row, choice_.text); }
  std::string second(int64_t row) const { return joined(row, choice_.second); }
  double score(int64_t row) const;
  std::vector<int32_t> labels_of(int64_t row) const;  // among `labels`, rising
  LabelledText operator[](int64_t row) const;

  const Grid& grid() const { return *grid_; }
  const std::vector<uint32_t>& in_grid() const { return rows_; }  // each row's number there

  ProblemType problem = ProblemType::single;
  std::vector<std::string> labels;  // sorted. That of a regression is its column's name
  std::vector<int32_t> classes;     // of each row, among those, if it has a single one
  std::string description;
  std::vector<std::string> warnings;
  Columns columns;

 private:
  std::string joined(int64_t row, const ColumnList& from) const;
  void mend_long_rows(Wanted wanted);
  void keep_whole_rows(Wanted wanted);
  void warn(std::string_view verb, const std::vector<int64_t>& lines, std::string_view why);

  // In row_labels.cpp.
  ProblemType find_problem(const TableOptions& options) const;
  void find_thousands();
  std::optional<double> score_in(const Grid::Row& row) const;
  void leave_out_total();
  void read_labels(const TableOptions& options);
  void read_classes(const TableOptions& options);
  void read_label_sets(const TableOptions& options);
  Classes name_labels(const Spellings& spellings, const TableOptions& options);

  std::shared_ptr<Grid> grid_;
  Choice choice_;
  TextForm form_;
  Thousands thousands_ = Thousands::none;
  std::vector<uint32_t> rows_;
  std::vector<std::vector<int32_t>> label_sets_;  // each different one
  std::vector<int32_t> set_of_row_;
};

}  // namespace heed::data
