#include <heed/autograd/error.h>
#include <heed/data/tables/input.h>

namespace heed::data {

bool Input::is_table() const {
  if (!is_table_) is_table_ = data::is_table(file, options);
  return is_table_.value_or(false);
}

bool Input::has_chats() const {
  return (options.text + options.label + options.source + options.target).empty() && is_table() && holds_chats(*grid());
}

Lesson Input::lesson() const {
  return has_chats() ? Lesson::chats : is_table() ? lesson_of(*grid(), options) : Lesson::documents;
}

Rows Input::rows(Wanted wanted) const {
  if (wanted == Wanted::text_pairs && !is_table()) {
    fail(
        "{} looks like plain text, and this model needs a table of source and target; if it is one, name its columns "
        "with --source and --target",
        name());
  }
  return {grid(), wanted, options};
}

Corpus Input::plain_text(std::vector<std::string>& warnings) const {
  return Corpus::read(file, options.encoding, options.form, &warnings);
}

const std::shared_ptr<Grid>& Input::grid() const {
  if (!grid_) grid_ = std::make_shared<Grid>(read_grid(file, options, use_));
  return grid_;
}

Corpus corpus_of(const Rows& rows, RowsAre form, const std::vector<int64_t>* numbers) {
  const std::string ending = form == RowsAre::documents ? fmt::format("\n{}\n", kEndOfDocument) : "\n";
  return Corpus::written_by([&](const Corpus::Append& append) {
    for (int64_t i = 0; i < (numbers != nullptr ? std::ssize(*numbers) : rows.size()); ++i) {
      const int64_t row = numbers != nullptr ? (*numbers)[i] : i;
      append(rows.text(row) + ending);
      if (rows.has_second()) append(rows.second(row) + ending);
    }
  });
}

}  // namespace heed::data
