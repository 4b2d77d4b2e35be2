// A linear classifier, in which each token votes for each class and a text's score is the mean of its tokens' votes.
// Tokens share what they learn through their runs of characters, so "charmed" gains from "charming".
//
// It learns from every row. Beside it, a model is fitted without each of five folds, so that every row has one that has
// not seen it: to estimate a score, to doubt its label, and to train a Transformer on.
#pragma once

#include <heed/apps/train/tasks/labelled_examples.h>
#include <heed/data/tokenizer.h>
#include <heed/nn/models/config.h>

namespace heed::train {

// How many numbers a token's votes take: one for each class, unless a model of that width has no room for them.
int64_t vote_channels(const nn::Config& classifier, int64_t width = INT64_MAX);

struct VoteOptions {
  int64_t vocabulary, classes, channels;
  int64_t held_out = 0;  // the last examples, which then make up one fold
  bool balances_classes = false;
  uint64_t seed = kDefaultSeed;
  ProblemType problem = ProblemType::single;
  TargetsOf targets = {};    // for any other
  bool only_doubts = false;  // makes no table, which for a large vocabulary and many classes takes gigabytes
};

class TokenVotes {
 public:
  // An example's class is its first target. Of very many examples, it reads a sample.
  TokenVotes(const data::Tokenizer& tokenizer, const LabelledExamples& examples, const VoteOptions& options);

  const Tensor& table() const { return table_; }  // [vocabulary, channels]; its rows have a length of about 1
  const Tensor& codes() const { return codes_; }  // [classes, channels]: a class's score is its code times the votes

  // For each token of a batch of these examples, what its votes owe to the fold of its own example: [tokens, channels].
  Tensor own_part(const std::vector<int64_t>& examples, const data::Batch& batch) const;

  struct Doubt {
    int64_t example;
    int32_t rival;       // the class that it is given by the model that has not seen it
    double probability;  // of that
  };
  std::vector<Doubt> doubts(size_t most) const;  // of single labels, the strongest first

 private:
  std::vector<int64_t> sample_;  // the examples that were read, rising
  std::vector<int32_t> classes_, folds_;
  Tensor table_, codes_;
  Tensor own_parts_;      // [folds * vocabulary + 1, channels]; the last row is for examples that were not read
  Tensor unseen_scores_;  // [sample, channels]
};

}  // namespace heed::train
