#pragma once

#include <heed/autograd/detail/cursor.h>

#include <unordered_map>

namespace heed::detail {

// A backward pass that knows which variables have their whole gradient already.
class SettlingBackward {
 public:
  explicit SettlingBackward(const Tensor& loss);

  bool advance() { return cursor_.advance(nullptr); }
  bool is_settled(const Tensor& variable) const;

 private:
  Cursor cursor_;
  std::unordered_map<int64_t, int64_t> oldest_user_;  // of each node, by id. The cursor comes to it last
  int64_t oldest_recomputed_ = INT64_MAX;             // it may use any variable
};

}  // namespace heed::detail
