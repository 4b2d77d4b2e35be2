#pragma once

#include <heed/autograd/translation.h>
#include <heed/data/tables/formats.h>
#include <heed/data/tables/table_writer.h>

#include <fmt/ranges.h>

#include <cmath>
#include <optional>

namespace heed::train {

using data::NewCell;

inline NewCell number_cell(double number) {
  const std::string spelled = std::abs(number) >= 1e6 ? fmt::format("{:.0f}", number) : fmt::format("{:.6g}", number);
  return std::isfinite(number) ? NewCell{spelled, spelled} : NewCell{"", "null"};
}

// A classifier's answer, as columns and as cells. `label` may be several, and `number` is a probability or a score.
inline std::vector<std::string> answer_names(ProblemType problem) {
  return problem == ProblemType::single ? std::vector<std::string>{"prediction", "probability"}
                                        : std::vector<std::string>{"prediction"};
}
inline std::vector<NewCell> answer_cells(ProblemType problem, const std::string& label, double number) {
  if (problem == ProblemType::single) return {{label}, number_cell(number)};
  return {problem == ProblemType::multi ? NewCell{label} : number_cell(number)};
}

// The table that was read, written again with the answers as new columns. Without a path, its methods do nothing.
class AnswerTable {
 public:
  std::optional<std::string> path;
  bool overwrite = false;

  void check() const {  // before any work is done
    if (path) data::TableWriter::check(*path, overwrite);
  }
  data::GridUse grid_use() const { return path ? data::GridUse::copying : data::GridUse::rows; }

  void begin(const data::Grid& grid, const std::vector<std::string>& names) {
    if (path) writer_.emplace(*path, grid, names);
  }
  void add(size_t row, const std::vector<NewCell>& cells) {
    if (writer_) writer_->add(row, cells);
  }
  // Says what it wrote.
  std::string finish() {
    if (!writer_) return "";
    check();  // a file of that name may have appeared meanwhile
    writer_->finish();
    std::string done =
        tr("Wrote {}, with the answers under {}", path.value_or(""), fmt::join(writer_->new_names(), " and "));
    writer_.reset();
    return done;
  }

 private:
  std::optional<data::TableWriter> writer_;
};

}  // namespace heed::train
