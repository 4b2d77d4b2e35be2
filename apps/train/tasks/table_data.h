// The rows that a run learns from, and those that it is measured on.
#pragma once

#include <heed/apps/train/tasks/kind.h>
#include <heed/apps/train/tasks/start.h>
#include <heed/data/detail/on_all_threads.h>
#include <heed/data/labels.h>
#include <heed/data/long_job.h>

namespace heed::train {

struct TablePart {
  std::shared_ptr<const data::Rows> table;
  std::vector<int64_t> numbers;

  int64_t size() const { return std::ssize(numbers); }
  data::LabelledText operator[](int64_t i) const { return (*table)[numbers[i]]; }
  data::Corpus corpus(data::RowsAre form) const { return corpus_of(*table, form, &numbers); }
  int64_t line_of(int64_t i) const;  // 0 in a folder of documents
  std::string fingerprint() const;
  TablePart some(const std::vector<int64_t>& chosen) const {
    return {table, transformed(chosen, [&](int64_t i) { return numbers[i]; })};
  }
};

TablePart all_rows_of(std::shared_ptr<const data::Rows> table);

struct TableData {
  TablePart train, valid;
  DataRead read;

  TablePart all() const;  // if both parts are of one table

  // These two count the training rows, and then the validation rows.
  data::LabelledText at(int64_t i) const { return i < train.size() ? train[i] : valid[i - train.size()]; }
  int64_t line_of(int64_t i) const { return i < train.size() ? train.line_of(i) : valid.line_of(i - train.size()); }
};

// Reads FILE, and --valid with its columns and labels. Without that flag, it holds out rows of FILE.
TableData read_table_data(const Request& request, data::Wanted wanted);

// Holds out a tenth of FILE's examples, which have `bytes` in all, and says in `read` where it could not do as usual.
data::RowSplit hold_out_examples(const Request& request, data::SplitKeys keys, int64_t bytes, DataRead& read);

// Shows a table's warnings, and keeps its description for the summary.
void announce(const Request& request, const std::string& description, const std::vector<std::string>& warnings,
              DataRead& read);

// Calls take(make(i)) for 0 to count - 1 in order. `make` runs on all threads.
template <typename Make, typename Take>
void tokenize_rows(int64_t count, const Make& make, const Take& take) {
  constexpr int64_t kRowsAtOnce = 2048;
  const data::LongJob job("Tokenizing", count);
  for (int64_t first = 0; first < count; job.reach(first = std::min(first + kRowsAtOnce, count))) {
    std::vector<decltype(make(first))> made(std::min(kRowsAtOnce, count - first));
    data::detail::on_all_threads(std::ssize(made), /*grain=*/16, [&](int64_t i) { made[i] = make(first + i); });
    for (auto& one : made) take(one);
  }
}

struct WrittenTargets {
  int64_t count;
  std::function<std::string(int64_t)> at;
};

// Gives the start's tokenizer a token for each character of the targets that it would lose, and its weights a row for
// each new token: for a T5, braces, line breaks and most Vietnamese letters. Says what it added, if anything. Fails if
// more than a few targets would still be lost.
std::string add_missing_tokens(const Request& request, const WrittenTargets& targets, Start& start);

}  // namespace heed::train
