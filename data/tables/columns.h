// Decides which columns of a table to read: those that the user gave, else those that the model knows, else by their
// names, else by what they hold. A column is taken only if no other could be meant.
#pragma once

#include <heed/data/tables/named_columns.h>

namespace heed::data {

enum class Wanted {
  labelled_texts,
  text_pairs,
  scored_pairs,
  texts,  // one or two in a row
  // The inputs of a model. No row is left out of these.
  inputs,  // one or two in a row
  single_inputs,
  input_pairs,
  sources,
};

struct Choice {
  ColumnList text = {}, second = {}, label = {};
  ColumnList unread = {};  // of those that hold more than ids
  std::vector<std::string> warnings = {};
};

Choice choose_columns(const Grid& grid, Wanted wanted, const TableOptions& options);

// What a model that writes could learn from a table.
enum class Lesson {
  chats,
  pairs,
  documents,
  titled_documents,    // or pairs of a title and a text
  labelled_documents,  // or pairs of a text and a label
};
Lesson lesson_of(const Grid& grid, const TableOptions& options);

// How a table says which texts are alike: as scored pairs, as labelled texts, or as two `texts` that match.
Wanted likeness_in(const Grid& grid, const TableOptions& options);

}  // namespace heed::data
