#include <heed/apps/train/linear/sparse_matrix.h>
#include <heed/autograd/create.h>
#include <heed/data/detail/on_all_threads.h>

#include <algorithm>
#include <numeric>

namespace heed::train {

void SparseMatrix::add_row(std::vector<int32_t> columns, double each) {
  std::ranges::sort(columns);
  for (size_t i = 0; i < columns.size(); ++i) {
    if (i == 0 || columns[i] != columns[i - 1]) entries_.push_back({columns[i], 0});
    entries_.back().value += static_cast<float>(each);
  }
  starts_.push_back(std::ssize(entries_));
}

SparseMatrix SparseMatrix::transposed(int64_t columns) const {
  SparseMatrix result;
  result.starts_.resize(columns + 1);
  for (const Entry& entry : entries_) ++result.starts_[entry.column + 1];
  std::partial_sum(result.starts_.begin(), result.starts_.end(), result.starts_.begin());
  result.entries_.resize(entries_.size());
  std::vector<int64_t> next = result.starts_;
  for (int32_t i = 0; i < rows(); ++i)
    for (int64_t at = starts_[i]; at < starts_[i + 1]; ++at)
      result.entries_[next[entries_[at].column]++] = {i, entries_[at].value};
  return result;
}

Tensor SparseMatrix::times(const Tensor& dense) const {
  constexpr int64_t kRowsOfTask = 256;
  const int64_t width = dense.shape(1);
  const std::vector<float> input = dense.to_vector();
  std::vector<float> output(rows() * width);
  data::detail::on_all_threads((rows() + kRowsOfTask - 1) / kRowsOfTask, /*grain=*/1, [&](int64_t task) {
    for (int64_t i = task * kRowsOfTask; i < std::min(rows(), (task + 1) * kRowsOfTask); ++i) {
      float* __restrict sums = &output[i * width];
      for (int64_t at = starts_[i]; at < starts_[i + 1]; ++at) {
        const auto [column, value] = entries_[at];
        const float* __restrict terms = &input[column * width];
        for (int64_t j = 0; j < width; ++j) sums[j] += value * terms[j];
      }
    }
  });
  return tensor(output, {rows(), width});
}

}  // namespace heed::train
