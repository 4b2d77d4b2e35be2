#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace heed {

// Says which rows of a packed [tokens, width] tensor belong to which sequence. Sequences lie end to end, unpadded:
// lengths {3, 2} mean that rows 0-2 are one sentence and rows 3-4 the next.
class Sequences {
 public:
  Sequences() = default;
  explicit Sequences(const std::vector<int64_t>& lengths);
  static Sequences uniform(int64_t count, int64_t length);
  // Texts that start alike. The first sequence is that start, once, and each other one goes on from it.
  static Sequences with_shared_start(const std::vector<int64_t>& lengths);

  int64_t count() const { return static_cast<int64_t>(offsets_.size()) - 1; }
  int64_t tokens() const { return offsets_.back(); }
  int64_t start(int64_t sequence) const { return offsets_[sequence]; }
  int64_t length(int64_t sequence) const { return offsets_[sequence + 1] - offsets_[sequence]; }
  int64_t longest() const;
  int64_t shared_start() const { return shared_start_; }  // its length; usually 0

  // Each row's position within its sequence: {0, 1, 2, 0, 1}.
  std::vector<int32_t> positions() const;
  // The first row of each sequence, then the number of rows: {0, 3, 5}.
  std::span<const int64_t> offsets() const { return offsets_; }

 private:
  std::vector<int64_t> offsets_{0};
  int64_t shared_start_ = 0;
};

}  // namespace heed
