#pragma once

#include <heed/autograd/sequences.h>
#include <heed/autograd/tensor.h>

namespace heed::nn {

// The keys and values that one attention layer has computed so far, for one sequence or several of equal length.
// Later tokens cannot change them, so each generated token costs one row of work. It is for use under NoGrad.
class KeyValueCache {
 public:
  KeyValueCache() = default;
  KeyValueCache(const KeyValueCache& other);  // a copy goes on by itself, as a second continuation
  KeyValueCache& operator=(const KeyValueCache& other);
  KeyValueCache(KeyValueCache&&) = default;
  KeyValueCache& operator=(KeyValueCache&&) = default;

  void append(const Tensor& keys, const Tensor& values);  // [new tokens, width]
  void append(const Tensor& keys, const Tensor& values, const Sequences& sequences);

  // Goes on with these of its sequences, in this order. One may be named twice, or not at all.
  void keep(const std::vector<int32_t>& sequences);

  int64_t length() const { return length_; }  // of each sequence
  Sequences sequences() const;
  Tensor keys() const;  // packed: [tokens, width]
  Tensor values() const;

 private:
  Tensor keys_, values_;  // [sequences, length and room for more, width]
  int64_t length_ = 0;
};

}  // namespace heed::nn
