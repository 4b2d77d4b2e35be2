// With few rows none can be spared for validation, so the run learns from all. Before it, the same run is made without
// each of some folds. What those models say of the rows that they have not seen stands in for its validations.
#pragma once

#include <heed/apps/train/tasks/head_start.h>
#include <heed/apps/train/tasks/labelling_task.h>
#include <heed/apps/train/tasks/table_data.h>

namespace heed::train {

using Folds = std::vector<std::vector<int64_t>>;  // the examples of each

// Makes all rows training rows, and those of as many folds as it takes to tell a score the validation rows too.
Folds fold_rows(TableData& rows, int64_t count, uint64_t seed);

struct FoldLogits {
  Tensor at_start, at_end;  // [validation rows, labels]

  std::string text() const;  // for the checkpoint
  static FoldLogits parse(const std::string& text, const Shape& shape);
};

// `copy_model` gives the model that the run starts from. `head` may be null.
FoldLogits cross_validate(const std::function<nn::Model()>& copy_model, const data::Tokenizer& tokenizer,
                          const Plan& plan, const LabelledData& data, const Folds& folds, const HeadFit* head);

}  // namespace heed::train
