// What a GPT learns from text: at each position, the token that comes next.
#pragma once

#include <heed/apps/train/objective.h>
#include <heed/data/batches.h>
#include <heed/nn/models/model.h>

#include <limits>

namespace heed::train {

class NextToken : public Objective {
 public:
  // In the share `short_steps` of the steps, spread evenly, each window gives way to four of a quarter its length.
  // They come from four places in the text, so they teach more, and their attention costs less.
  NextToken(nn::Model model, data::TrainingBatches batches, double short_steps = 0);

  const nn::Model& model() const override { return model_; }
  PartSize size(const Part& part) const override;
  Tensor loss(const Part& part) const override;

  const data::TrainingBatches& batches() const { return batches_; }

 private:
  data::Batch batch_of(const Part& part) const;
  int64_t short_steps_before(int64_t step) const;
  bool is_short(int64_t step) const { return short_steps_before(step + 1) > short_steps_before(step); }

  nn::Model model_;
  data::TrainingBatches batches_;
  double short_steps_;
  std::optional<data::TrainingBatches> short_batches_;
};

// A text to score a model on, in windows of its context that do not overlap.
class HeldOutText {
 public:
  HeldOutText(data::TokenIds tokens, int64_t context);

  // In nats a token, with dropout off. A text of more than `most_targets` is sampled evenly, the same way each time.
  double loss(const nn::Model& model, int64_t most_targets = std::numeric_limits<int64_t>::max()) const;

  int64_t windows() const { return batches_.windows(); }
  int64_t targets() const { return batches_.targets(); }

 private:
  data::EvaluationBatches batches_;
};

}  // namespace heed::train
