// A file that may be a table or plain text. It is read once, however often it is asked about.
#pragma once

#include <heed/data/corpus.h>
#include <heed/data/table.h>
#include <heed/data/tables/chat_rows.h>
#include <heed/data/tables/rows.h>

namespace heed::data {

class Input {
 public:
  Input(File from, TableOptions how, GridUse use = GridUse::rows)
      : file(std::move(from)), options(std::move(how)), use_(use) {}

  const std::string& name() const { return file.name(); }
  bool is_table() const;
  bool has_chats() const;  // and no other column is asked for
  Lesson lesson() const;
  Wanted likeness() const { return likeness_in(*grid(), options); }
  // For source and target it refuses prose, whose commas would pass for separators.
  Rows rows(Wanted wanted) const;
  ChatRows chats(ChatRows::Keep keep = ChatRows::Keep::with_replies) const { return {grid(), keep}; }
  Corpus plain_text(std::vector<std::string>& warnings) const;

  File file;
  TableOptions options;

 private:
  const std::shared_ptr<Grid>& grid() const;

  GridUse use_;
  mutable std::optional<bool> is_table_;
  mutable std::shared_ptr<Grid> grid_;
};

// The texts of these rows, or of all. Each one is a document, or else just its lines.
enum class RowsAre { documents, lines };
Corpus corpus_of(const Rows& rows, RowsAre form, const std::vector<int64_t>* numbers = nullptr);

// A model remembers the columns that it learned from, under one key of its config.json.
void remember_columns(const std::filesystem::path& folder, const Columns& columns);
Columns remembered_columns(const std::filesystem::path& folder);  // none if it has not learned from a table

}  // namespace heed::data
