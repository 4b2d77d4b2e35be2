#pragma once

#include <heed/data/tokenizer.h>
#include <heed/nn/models/model.h>

namespace heed::train {

// Trains only the rows of an embedding table that the data uses: of a multilingual model's 250,000, a few thousand.
// The others would never get a gradient, so the result is that of training the whole table, but that they do not decay.
class UsedRows {
 public:
  // The rows with a count above 0 are used, and those of the tokens that training adds.
  UsedRows(const nn::Model& model, const data::Tokenizer& tokenizer, std::vector<double> counts);

  NamedTensor parameter() const { return {name_, rows_}; }  // for the optimizer, in place of the table

  // The table's rows for these ids, whose gradient goes to parameter().
  Tensor lookup(const Tensor& ids) const;
  // Puts the rows back into the table, after an update.
  void store() const;

 private:
  std::string name_;
  Tensor table_, ids_, rows_;
  Tensor places_;  // in rows_, by id
  mutable bool is_loaded_ = false;
};

}  // namespace heed::train
