#pragma once

#include <heed/autograd/tensor.h>

namespace heed::nn {

// The keys and values that one attention layer has computed for one sequence so far. Later tokens cannot change them,
// so each generated token costs one row of work. No gradient flows through a cache.
class KeyValueCache {
 public:
  KeyValueCache() = default;
  KeyValueCache(const KeyValueCache& other);  // a copy goes on by itself, as a second continuation
  KeyValueCache& operator=(const KeyValueCache& other);
  KeyValueCache(KeyValueCache&&) = default;
  KeyValueCache& operator=(KeyValueCache&&) = default;

  void append(const Tensor& keys, const Tensor& values);  // [new tokens, width]

  int64_t length() const { return length_; }
  Tensor keys() const;  // [length, width]
  Tensor values() const;

 private:
  Tensor keys_, values_;  // with room for more rows
  int64_t length_ = 0;
};

}  // namespace heed::nn
