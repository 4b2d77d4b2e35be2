#pragma once

#include <heed/data/corpus.h>

namespace heed::data::detail {

// The examples that cut_into_examples() makes of a corpus's lines. Their ids, and where each starts, are on the disk.
class StoredExamples {
 public:
  StoredExamples() = default;
  // Of those that `keep` accepts, if it is given.
  StoredExamples(const Corpus& corpus, const Tokenizer& tokenizer, int64_t context,
                 const std::function<bool(std::span<const int32_t>)>& keep = {});

  int64_t count() const { return count_; }
  int64_t tokens() const { return ids_.size(); }
  std::vector<int32_t> at(int64_t index) const;

 private:
  TokenIds ids_;
  std::shared_ptr<const Spool> borders_;  // count + 1 places in ids_
  int64_t count_ = 0;
};

}  // namespace heed::data::detail
