// Scoring a model on a file, as `heed eval` does. Each kind of training has its own way, in its own file.
#pragma once

#include <heed/apps/train/answers/answer_table.h>
#include <heed/apps/train/answers/writing.h>
#include <heed/apps/train/tasks/kind.h>
#include <heed/nn/models/sentence_recipe.h>

#include <set>

namespace heed::train {

struct EvalRequest {
  const nn::Model& model;
  const data::Tokenizer& tokenizer;
  const std::string& generation_config;
  std::function<nn::SentenceRecipe()> recipe;
  data::Input input;
  WritingOptions writing;
  AnswerTable& output;
  Observer& observer;

  bool has_pairs() const;  // for a model that writes
  data::Rows rows(data::Wanted wanted) const;
  // Plain text, or the texts of a table. Neither has answers for `output`.
  data::Corpus running_text(data::RowsAre form) const;
  // Writes the answer to each of `rows`.
  template <typename Rows>
  void answer(const Rows& rows, const std::vector<std::string>& names,
              const std::function<std::vector<NewCell>(int64_t row)>& cells) const {
    output.begin(rows.grid(), names);
    for (int64_t row = 0; row < rows.size() && output.path; ++row) output.add(rows.in_grid()[row], cells(row));
    announce(output.finish());
  }

  void announce(const std::string& description, const std::vector<std::string>& warnings = {}) const;
  void warn(const std::string& message) const { announce("", {message}); }
  void warn_of_lost_text(std::string_view text) const;
};

// An encoder is measured on scored pairs, if that is what the file holds. Any other model as its kind says.
Evaluation evaluate(const EvalRequest& request);

// Fails if none of the labels that a file has is among the model's: the score would be 0 however good that is.
void check_some_label_is_known(const EvalRequest& request, const std::set<std::string>& found);
// A warning; empty if there are none.
std::string describe_unseen_labels(const std::map<std::string, int64_t>& labels, std::string_view source);

Evaluation evaluate_seq2seq(const EvalRequest& request);
Evaluation evaluate_likeness(const EvalRequest& request, data::Wanted wanted);  // by any encoder's vectors

}  // namespace heed::train
