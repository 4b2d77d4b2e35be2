#pragma once

#include <heed/apps/cli/command.h>
#include <heed/data/table.h>

namespace heed::cli {

// The flags that name a table's columns.
class Columns {
 public:
  void add_flags(std::vector<Flag>& flags) {
    const std::string heading = "Columns of a table, by name or number. Default: found by their names or contents";
    flags.push_back({"--text COL", &text_, "The text; A,B is a pair of texts", {}, heading});
    flags.push_back({"--label COL", &label_, "The class, or the score of a pair", {}, heading});
    flags.push_back({"--source COL", &source_, "What the model reads", {}, heading});
    flags.push_back({"--target COL", &target_, "What it is to write", {}, heading});
  }

  // A model that exists already gets its texts as they were written: composing them is for its tokenizer to decide.
  data::TableOptions options(const CommonFlags& common, bool model_exists) const {
    return {text_.value_or(""),   label_.value_or(""),
            source_.value_or(""), target_.value_or(""),
            common.encoding,      model_exists ? data::TextForm::as_written : data::TextForm::composed};
  }

 private:
  std::optional<std::string> text_, label_, source_, target_;
};

}  // namespace heed::cli
