#pragma once

#include <heed/autograd/sequences.h>
#include <heed/autograd/tensor.h>

namespace heed::nn {

// The keys and values that one attention layer has computed so far, for any number of sequences. Later tokens cannot
// change them, so each generated token costs one row of work. It is for use under NoGrad.
//
// Each sequence has room to grow, so there are gaps between them. To attention a gap is one more sequence, which no
// query reads. That way it reads the rows where they lie.
class KeyValueCache {
 public:
  KeyValueCache() = default;
  KeyValueCache(const KeyValueCache& other);  // a copy goes on by itself, as a second continuation
  KeyValueCache& operator=(const KeyValueCache& other);
  KeyValueCache(KeyValueCache&&) = default;
  KeyValueCache& operator=(KeyValueCache&&) = default;

  // The position that each token of `added` would have in its sequence.
  std::vector<int32_t> positions(const Sequences& added) const;
  void append(const Tensor& keys, const Tensor& values);  // [new tokens, width], of one sequence
  void append(const Tensor& keys, const Tensor& values, const Sequences& added);

  // Goes on with these of its sequences, in this order. One may be named twice, or not at all.
  void keep(const std::vector<int32_t>& sequences);
  void restart(int64_t sequence, int64_t kept = 0);  // forgets its tokens, but for the first `kept`

  int64_t length() const;  // of the longest sequence
  int64_t length(int64_t sequence) const { return stretches_.empty() ? 0 : stretches_.at(sequence).length; }

  // For attention after an append, gaps and all. The readers are the tokens that it added.
  Tensor keys() const;  // [rows, width]
  Tensor values() const;
  const Sequences& sequences() const { return sequences_; }
  const Sequences& readers() const { return readers_; }

 private:
  // The rows of one sequence.
  struct Stretch {
    int64_t start, length, room;
  };

  void check_count(const Sequences& added) const;
  void move_to_new_rows();
  void mark_gaps(const Sequences& added);

  Tensor keys_, values_;
  std::vector<Stretch> stretches_;
  Sequences sequences_, readers_;
};

}  // namespace heed::nn
