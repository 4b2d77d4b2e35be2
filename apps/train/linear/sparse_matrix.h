#pragma once

#include <heed/autograd/tensor.h>

#include <span>

namespace heed::train {

// A matrix that is mostly zeros, stored row by row.
class SparseMatrix {
 public:
  struct Entry {
    int32_t column;
    float value;
  };

  void add_row(std::vector<int32_t> columns, double each);  // a column that is named twice gets twice as much
  int64_t rows() const { return std::ssize(starts_) - 1; }
  std::span<Entry> row(int64_t i) { return {entries_.data() + starts_[i], entries_.data() + starts_[i + 1]}; }
  std::span<Entry> entries() { return entries_; }

  SparseMatrix transposed(int64_t columns) const;
  Tensor times(const Tensor& dense) const;  // [columns, n] to [rows, n]; no gradient flows through it

 private:
  std::vector<Entry> entries_;
  std::vector<int64_t> starts_ = {0};
};

}  // namespace heed::train
