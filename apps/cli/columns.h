#pragma once

#include <heed/apps/cli/command.h>
#include <heed/apps/train/answers/answer_table.h>
#include <heed/data/table.h>

namespace heed::cli {

// The flags that say how to read a table.
class Columns {
 public:
  enum class Of { examples, texts, sources };

  void add_flags(std::vector<Flag>& flags, Of of = Of::examples) {
    const auto add = [&](std::string name, std::optional<std::string>& value, std::string help, Allowed allowed = {}) {
      flags.push_back({std::move(name), &value, std::move(help), std::move(allowed),
                       "Columns of a table, by name or number. Default: the model's, or found by names or contents"});
    };
    add("--text COL", text_, "The text or the words; A,B is a pair of texts, and A+B joins two");
    if (of == Of::examples)
      add("--label COL", label_, "The class, the tags or the score; A,B,C are a 0/1 column for each label");
    if (of != Of::texts) add("--source COL", source_, "What the model reads; A+B joins two");
    if (of == Of::examples) add("--target COL", target_, "What it is to write");
    add("--sheet NAME", sheet_, "Of a workbook that has several tables");
    if (of == Of::examples)
      add("--problem", problem_, "What the labels are: one class a text, several, or a score",
          one_of({"single", "multi", "regression"}));
  }

  bool are_given() const { return text_ || label_ || source_ || target_ || sheet_; }

  data::TableOptions options(const CommonFlags& common) const {
    return {.text = text_.value_or(""),
            .label = label_.value_or(""),
            .source = source_.value_or(""),
            .target = target_.value_or(""),
            .encoding = common.encoding,
            .sheet = sheet_.value_or(""),
            .problem = !problem_              ? std::optional<ProblemType>()
                       : problem_ == "single" ? ProblemType::single
                       : problem_ == "multi"  ? ProblemType::multi
                                              : ProblemType::regression};
  }

 private:
  std::optional<std::string> text_, label_, source_, target_, sheet_, problem_;
};

// --out FILE: the table that was read, with the answers as new columns.
struct TableOutput : train::AnswerTable {
  void add_flags(std::vector<Flag>& flags) {
    flags.push_back({"--out FILE", &path, "Write the table again with the answers, as .csv, .tsv or .jsonl"});
    flags.push_back({"--overwrite", &overwrite, "Replace that file, if it exists"});
  }
  void check_flags() const {
    if (overwrite && !path) throw UsageError("--overwrite is for --out FILE; give that too, or leave it out");
    check();
  }
};

}  // namespace heed::cli
