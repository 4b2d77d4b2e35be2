#include <heed/apps/train/run/restore.h>
#include <heed/apps/train/tasks/table_data.h>
#include <heed/data/tables/cells.h>
#include <heed/data/text/strings.h>

#include <numeric>

namespace heed::train {

using data::Rows;
using data::Wanted;

TablePart all_rows_of(std::shared_ptr<const Rows> table) {
  std::vector<int64_t> numbers(table->size());
  std::iota(numbers.begin(), numbers.end(), 0);
  return {std::move(table), std::move(numbers)};
}

TablePart TableData::all() const {
  TablePart both = train;
  both.numbers.insert(both.numbers.end(), valid.numbers.begin(), valid.numbers.end());
  return both;
}

int64_t TablePart::line_of(int64_t i) const {
  return table->grid().lists_documents ? 0 : table->grid()[table->in_grid()[numbers[i]]].line();
}

std::string TablePart::fingerprint() const {
  Fingerprint print;
  for (int64_t i = 0; i < size(); ++i) {
    const data::LabelledText row = (*this)[i];
    for (const std::string* cell : {&row.text, &row.second, &row.label})
      if (!cell->empty()) print.add(*cell).add("\n");
  }
  return print.text();
}

void announce(const Request& request, const std::string& description, const std::vector<std::string>& warnings,
              DataRead& read) {
  if (!description.empty()) read.lines.push_back(description);
  for (const std::string& warning : warnings) request.warn(warning);
  read.was_mended = read.was_mended || !warnings.empty();
}

data::RowSplit hold_out_examples(const Request& request, data::SplitKeys keys, int64_t bytes, DataRead& read) {
  constexpr int64_t kMostBytes = data::Corpus::kMostHeldOutCharacters;
  const std::string& file = request.files.train;
  const int64_t count = std::ssize(keys.texts);
  keys.most_valid = std::max<int64_t>(1, kMostBytes * count / std::max<int64_t>(bytes, 1));
  data::RowSplit split = data::split_rows(keys, request.seed());
  if (bytes > 10 * kMostBytes) {
    read.lines.push_back(fmt::format("{} is large, so {} examples are held out, not a tenth; for more, give --valid",
                                     file, data::with_commas(std::ssize(split.valid))));
  }
  if (split.shares_texts) {
    request.warn(file +
                 " has so few different texts that the held-out ones are trained on too, so the scores show only "
                 "what the model has memorised; add other texts, or give --valid");
  }
  return split;
}

TableData read_table_data(const Request& request, Wanted wanted) {
  const auto rows = std::make_shared<const Rows>(request.train.rows(wanted));
  const bool writes = wanted == Wanted::text_pairs;
  const auto [text, second, label] = (*rows)[0];
  DataRead read{.examples = rows->size(),
                .labels = rows->labels,
                .first_input = writes || second.empty() ? text : text + '\t' + second,
                .first_output = writes ? second : label,
                .columns = rows->columns,
                .was_mended = rows->columns.text.size() > 1,
                .problem = rows->problem};
  announce(request, rows->description, rows->warnings, read);
  if (rows->problem == ProblemType::single && rows->labels.size() == 1) {
    fail(
        "{} has only one class: every label is {}. A classifier needs two or more; add rows of another class, or "
        "choose another column with --label",
        request.files.train, data::excerpt(label));
  }
  int64_t like_first = 0;
  while (rows->problem == ProblemType::regression && like_first < rows->size() &&
         rows->score(like_first) == rows->score(0))
    ++like_first;
  if (like_first == rows->size())
    fail("{}: every score is {}, which leaves nothing to learn; choose another column with --label",
         request.files.train, label);

  if (!request.files.valid.empty()) {
    const auto valid = std::make_shared<const Rows>(request.valid(read).rows(wanted));
    announce(request, valid->description, valid->warnings, read);
    return {all_rows_of(rows), all_rows_of(valid), read};
  }
  if (rows->size() < 2)
    fail("{} has one row, and training and validation need one each; give more", request.files.train);
  data::SplitKeys keys{{}, rows->classes};
  keys.texts.reserve(rows->size());
  int64_t bytes = 0;
  for (int64_t row = 0; row < rows->size(); ++row) {
    const std::string first = rows->text(row), other = rows->second(row);
    bytes += std::ssize(first) + std::ssize(other);
    keys.texts.push_back(data::key_of_text(writes ? first : fmt::format("{}\n{}", first, other)));
  }
  data::RowSplit split = hold_out_examples(request, std::move(keys), bytes, read);
  return {{rows, std::move(split.train)}, {rows, std::move(split.valid)}, read};
}

}  // namespace heed::train
