// Which rows of a table are alike, and how well an encoder's vectors tell that.
#pragma once

#include <heed/apps/train/tasks/labelling_task.h>
#include <heed/apps/train/tasks/table_data.h>
#include <heed/nn/models/sentence_recipe.h>

namespace heed::train {

inline bool has_scores(const data::Rows& rows) { return rows.problem == ProblemType::regression; }
void check_rows_tell_likeness(const data::Rows& rows);

// 1 where a row's text matches a candidate's partner: they have a label in common, or one of their two texts.
Tensor matches_of(const TablePart& rows, const TablePart& candidates);
// For each row: the cross-entropy of picking its matches among all candidates. `cosines` is [rows, candidates].
Tensor contrastive_losses(const Tensor& cosines, const Tensor& matches);

struct Embedder {
  const nn::Model& model;
  const data::Tokenizer& tokenizer;
  nn::SentenceRecipe recipe;
  TablePart rivals = {};  // more candidates, where the rows to be scored are few

  // Spearman's correlation of the cosines with the scores. Without scores, how often a text is nearest to a match,
  // among up to a thousand.
  Evaluation score(const TablePart& rows, Resampling resampling) const;
};

}  // namespace heed::train
