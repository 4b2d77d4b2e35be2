// The loss of a tagger, or of a classifier, whose examples have their one target at the first token.
#pragma once

#include <heed/apps/train/linear/token_votes.h>
#include <heed/apps/train/tasks/examples.h>

namespace heed::train {

struct LabelledData {
  LabelledExamples examples;
  TargetsOf targets = {};                        // of a classifier whose problem is not a single label
  int64_t held_out = 0;                          // of the examples, at their end, which are not trained on
  std::shared_ptr<const TokenVotes> votes = {};  // that the model starts from
  int64_t valid_rows = 0, valid_tokens = 0;
  DataRead read = {};
  Record identity = {};
};

class Labelling final : public ExampleObjective {
 public:
  Labelling(const nn::Model& model, const data::Tokenizer& tokenizer, const Plan& plan, const LabelledData& data);

  // Hands the logits of these examples to `use`, in batches and with no dropout.
  void answer(const std::vector<int64_t>& examples, const std::function<void(const Tensor&)>& use) const;

  Tensor loss(const Part& part) const override;
  Tensor last_loss(const Part& part, const std::function<void(const Tensor&)>& backward) const override;
  optim::ParameterGroups parameter_groups(double weight_decay) const override;

 private:
  data::Example with_hidden_tokens(int64_t example, RandomKey key) const override;
  std::vector<double> label_shares() const;
  std::vector<double> dropout_by_token() const;
  Tensor logits_of(const std::vector<int64_t>& examples, const data::Batch& batch, const Tensor& nudge = {}) const;
  Tensor loss_of(const Tensor& logits, const data::Batch& batch) const;
  std::vector<double> sureness(const Tensor& logits, const data::Batch& batch) const;

  LabelledExamples examples_;
  TargetsOf targets_;
  bool labels_texts_;
  std::vector<double> shares_;         // of the targets, by label
  std::vector<double> token_dropout_;  // by id
  std::shared_ptr<const TokenVotes> votes_;
};

}  // namespace heed::train
