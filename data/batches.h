// Cuts a text's tokens into windows for next-token training: each token's target is the token that follows it.
#pragma once

#include <heed/autograd/ops/softmax.h>
#include <heed/autograd/random.h>
#include <heed/autograd/sequences.h>
#include <heed/data/token_ids.h>

#include <cstdint>
#include <memory>
#include <vector>

namespace heed::data {

class DocumentStarts;

// Examples packed end to end, with no padding.
struct Batch {
  std::vector<int32_t> ids;      // [tokens]
  std::vector<int32_t> targets;  // [tokens]; kNoTarget where the loss ignores a token
  Sequences sequences;
  std::vector<int32_t> segments = {};  // [tokens], or empty if the examples have none
};

struct BatchShape {
  int64_t examples;  // windows in a batch
  int64_t context;   // tokens in a window, at most
};

// An endless series of batches, each a function of the seed and the step alone. An epoch lays windows end to end from
// a random offset and takes each once, in a random order. A text shorter than the context is one window.
class TrainingBatches {
 public:
  TrainingBatches(TokenIds tokens, const BatchShape& shape, uint64_t seed = kDefaultSeed);

  // Steps count from 0.
  Batch at(int64_t step) const;
  // The examples [first, first + count) of that step, for a batch that is taken in parts.
  Batch at(int64_t step, int64_t first, int64_t count) const;

  // Another series over the same text, whose batches hold `times` as many windows that are as much shorter.
  TrainingBatches with_shorter_windows(int64_t times) const;
  // The same series, with that share of its windows moved on to the next start of a document within them.
  TrainingBatches aligned(const DocumentStarts& starts, double share) const;
  // The same series, whose first `steps` practise copying: some tokens that a window repeats are another token all
  // through it. Their first place has no target, and the others can be got right only by looking back.
  TrainingBatches with_swaps(int64_t steps) const;

  int64_t window_length() const { return window_length_; }
  int64_t windows_per_epoch() const;

 private:
  int64_t window_start(int64_t example) const;
  void swap_tokens(std::span<int32_t> ids, std::span<int32_t> targets, RandomKey key) const;

  TokenIds tokens_;
  int64_t examples_;
  int64_t window_length_;
  RandomKey key_;
  std::shared_ptr<const DocumentStarts> starts_;
  double aligned_share_ = 0;
  int64_t swap_steps_ = 0;
};

// The text once, in order, in windows that do not overlap: every token but the first is a target exactly once. The
// last window and the last batch may be short.
class EvaluationBatches {
 public:
  EvaluationBatches(TokenIds tokens, const BatchShape& shape);

  int64_t count() const;
  Batch at(int64_t index) const;

  int64_t windows() const;
  int64_t targets() const { return tokens_.size() - 1; }

 private:
  TokenIds tokens_;
  BatchShape shape_;
};

}  // namespace heed::data
