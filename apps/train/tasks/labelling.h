// The loss of a tagger, or of a classifier, whose examples have their one target at the first token.
#pragma once

#include <heed/apps/train/linear/token_votes.h>
#include <heed/apps/train/tasks/examples.h>
#include <heed/apps/train/tasks/used_rows.h>

namespace heed::train {

class Labelling final : public ExampleObjective {
 public:
  // It trains on all but the last `held_out` examples. `votes` are those that the model started from, if any.
  Labelling(const nn::Model& model, const data::Tokenizer& tokenizer, const Plan& plan, LabelledExamples examples,
            int64_t held_out, std::shared_ptr<const TokenVotes> votes);

  // Hands the logits of these examples to `use`, in batches and with no dropout.
  void answer(const std::vector<int64_t>& examples, const std::function<void(const Tensor&)>& use) const;

  Tensor loss(const Part& part) const override;
  Tensor last_loss(const Part& part, const std::function<void(const Tensor&)>& backward) const override;
  optim::ParameterGroups parameter_groups(double weight_decay) const override;
  void updated() const override;

 private:
  data::Example with_hidden_tokens(int64_t example, RandomKey key) const override;
  std::vector<double> label_shares() const;
  std::vector<double> dropout_by_token() const;
  std::vector<int64_t> examples_of(const Part& part) const;
  Tensor logits_of(const std::vector<int64_t>& examples, const data::Batch& batch, const Tensor& nudge = {}) const;
  Tensor loss_of(const Tensor& logits, const data::Batch& batch) const;
  std::vector<double> sureness(const Tensor& logits, const data::Batch& batch) const;

  LabelledExamples examples_;
  bool labels_texts_;
  std::vector<double> shares_;         // of the targets, by label
  std::vector<double> token_dropout_;  // by id
  std::shared_ptr<const TokenVotes> votes_;
  std::optional<UsedRows> used_rows_;  // of a pretrained table
};

}  // namespace heed::train
