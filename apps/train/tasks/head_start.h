// A classifier that starts from a trained body. Its new head is fitted to convergence before the body moves: the
// gradients of a random head would wipe out much of what a few rows could have used.
#pragma once

#include <heed/apps/train/tasks/labelled_examples.h>
#include <heed/apps/train/tasks/planner.h>

namespace heed::train {

// Whether the folder holds a sentence model whose vector is the mean of its tokens', and pooling_layer() suits it.
bool wants_pooling_layer(const std::filesystem::path& folder, const nn::Config& config);
// A stock classifier reads [CLS]. These weights make its last layer put the mean of all tokens there, and its head's
// dense layer pass that on.
NamedTensors pooling_layer(const nn::Config& classifier);

class HeadFit {
 public:
  // Reads a sample of the examples. The names of the labels count as examples too, if `names_help`.
  HeadFit(const nn::Model& model, const data::Tokenizer& tokenizer, const Plan& plan, const LabelledExamples& examples,
          const TargetsOf& targets, bool names_help);

  // Sets the last layer of `model`, which is a copy of that one. It learns from the examples that pass.
  void fit(const nn::Model& model, const std::function<bool(int64_t example)>& is_taught) const;

 private:
  std::vector<int64_t> sample_;  // -1 for a name
  Tensor features_, targets_;
  bool balances_classes_;
};

}  // namespace heed::train
