// What masked tokens, classes and tags share: separate examples in a seeded order, with tokens hidden afresh each
// epoch.
#pragma once

#include <heed/apps/train/tasks/defaults.h>
#include <heed/apps/train/tasks/model_task.h>
#include <heed/apps/train/tasks/used_rows.h>
#include <heed/data/examples.h>

namespace heed::train {

inline constexpr int64_t kSamplesShown = 3;

// `text` is a sample of what a fresh tokenizer is to read, which has `bytes` in all.
Start find_examples_start(const Request& request, std::string_view text, int64_t bytes,
                          const std::vector<std::string>& labels = {});

// It also gives a fresh model its first weights.
Plan plan_examples(const Request& request, Start& start, const ExampleCounts& counts);

class ExampleObjective : public Objective {
 public:
  const nn::Model& model() const final { return model_; }
  PartSize size(const Part& part) const override;
  optim::ParameterGroups parameter_groups(double weight_decay) const override;  // the token table's is the last
  void updated() const final;

 protected:
  ExampleObjective(nn::Model model, data::Tokenizer tokenizer, Plan plan, int64_t examples);

  std::vector<int64_t> examples_of(const Part& part) const;
  data::Batch batch_of(const Part& part) const;
  virtual data::Example with_hidden_tokens(int64_t example, RandomKey key) const = 0;

  nn::Model model_;
  data::Tokenizer tokenizer_;
  Plan plan_;
  data::ExampleOrder order_;
  std::optional<UsedRows> used_rows_;  // of a pretrained table, if the kind trains only those
};

}  // namespace heed::train
