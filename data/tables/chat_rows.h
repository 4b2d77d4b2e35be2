// A table with a chat in each row: {"messages": [{"role": "user", "content": "..."}, ...]}.
#pragma once

#include <heed/data/chat.h>
#include <heed/data/tables/grid.h>

namespace heed::data {

bool spells_messages(std::string_view text);  // it has the keys of one, somewhere
bool holds_chats(const Grid& grid);

// The chats stay in the grid until they are asked for. A row that is no chat is an error that names its line.
class ChatRows {
 public:
  // A chat in which the assistant says nothing teaches nothing. Those are left out with a warning, unless all are
  // wanted.
  enum class Keep { with_replies, all };
  ChatRows(std::shared_ptr<const Grid> grid, Keep keep);

  int64_t size() const { return std::ssize(rows_); }
  Chat operator[](int64_t row) const { return chat_in((*grid_)[rows_[row]]); }
  int64_t line(int64_t row) const { return (*grid_)[rows_[row]].line(); }

  const Grid& grid() const { return *grid_; }
  const std::vector<uint32_t>& in_grid() const { return rows_; }  // each row's number there

  std::string description;
  std::vector<std::string> warnings;

 private:
  Chat chat_in(const Grid::Row& row) const;

  std::shared_ptr<const Grid> grid_;
  std::vector<size_t> columns_;   // whose messages follow each other
  std::optional<size_t> system_;  // the column of a system message that stands apart
  std::vector<uint32_t> rows_;
};

// Whether it is a turn of the assistant's that is not blank.
bool is_reply(const Message& message);

}  // namespace heed::data
