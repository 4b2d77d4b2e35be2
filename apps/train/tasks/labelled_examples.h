#pragma once

#include <heed/autograd/tensor.h>
#include <heed/data/examples.h>
#include <heed/data/stored_examples.h>

namespace heed::train {

// What a classifier's logits are to be, where that is no single class: [examples, labels].
using TargetsOf = std::function<Tensor(const std::vector<int64_t>& examples)>;

// The examples of a classifier or a tagger, any number of them: all but a few megabytes are on the disk.
class LabelledExamples {
 public:
  using Visit = std::function<void(const data::Example&)>;

  LabelledExamples() = default;
  // Those that `write` gives. Each has a target, or kNoTarget, for each of its ids.
  LabelledExamples(int64_t vocabulary, int64_t labels, const std::function<void(const Visit&)>& write);

  int64_t count() const { return lists_.count() / 3; }
  data::Example at(int64_t index) const;
  void for_each(const Visit& visit) const;
  const std::vector<double>& token_counts() const { return token_counts_; }  // by id

 private:
  data::Example expanded(data::Example stored) const;

  std::vector<double> token_counts_;
  bool has_segments_ = false;
  data::StoredExamples lists_;  // of each example: its ids, its targets + 1 and its segments, less trailing zeros
};

}  // namespace heed::train
