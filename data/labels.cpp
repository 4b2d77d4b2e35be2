#include <heed/autograd/error.h>
#include <heed/data/detail/cells.h>
#include <heed/data/labels.h>

#include <algorithm>
#include <map>
#include <numeric>

namespace heed::data {
namespace {

std::vector<int64_t> shuffled_rows(int64_t count, uint64_t seed) {
  if (count < 2) fail("one row is too few to set any aside for validation; add rows, or give --valid FILE");
  const RandomKey key = RandomKey(seed) / "split";
  std::vector<int64_t> rows(count);
  std::iota(rows.begin(), rows.end(), 0);
  for (int64_t last = count - 1; last > 0; --last) std::swap(rows[last], rows[(key / last).below(last + 1)]);
  return rows;
}

int64_t validation_rows(int64_t count) { return std::max<int64_t>(1, (count + 5) / 10); }

// Each class gives a tenth of its rows, rounded down. Those that rounding took most from give one more.
std::map<std::string, int64_t> validation_quotas(const std::vector<LabelledText>& rows) {
  std::map<std::string, int64_t> quotas;
  std::multimap<int64_t, std::string> by_remainder;
  int64_t missing = validation_rows(std::ssize(rows));
  for (const auto& [name, count] : count_labels(rows)) {
    missing -= quotas[name] = count / 10;
    if (count > 1) by_remainder.emplace(-(count % 10), name);
  }
  for (const auto& [remainder, name] : by_remainder)
    if (missing-- > 0) ++quotas[name];
  return quotas;
}

}  // namespace

std::vector<LabelCount> count_labels(const std::vector<LabelledText>& rows) {
  std::map<std::string, int64_t> counts;
  for (const LabelledText& row : rows) ++counts[row.label];
  std::vector<LabelCount> labels;
  labels.reserve(counts.size());
  for (const auto& [name, count] : counts) labels.push_back({name, count});
  return labels;
}

void check_classes(const std::vector<LabelCount>& labels, std::string_view path) {
  if (labels.empty()) fail("{} has no rows; give a table with one example in each row", path);
  if (labels.size() == 1) {
    fail(
        "{} has only one class: every label is {}. A classifier needs two or more; add rows of another class, or "
        "choose another column with --label",
        path, detail::excerpt(labels[0].name));
  }
}

RowSplit split_rows(int64_t count, uint64_t seed) {
  const std::vector<int64_t> rows = shuffled_rows(count, seed);
  const auto cut = rows.begin() + validation_rows(count);
  return {{cut, rows.end()}, {rows.begin(), cut}};
}

RowSplit split_by_label(const std::vector<LabelledText>& rows, uint64_t seed) {
  std::map<std::string, int64_t> quotas = validation_quotas(rows);
  RowSplit split;
  for (const int64_t row : shuffled_rows(std::ssize(rows), seed))
    (quotas[rows[row].label]-- > 0 ? split.valid : split.train).push_back(row);
  if (split.valid.empty()) {
    fail(
        "each of the {} rows has a label of its own, so none can be set aside for validation; add rows, choose "
        "another column with --label, or give --valid FILE",
        rows.size());
  }
  return split;
}

}  // namespace heed::data
