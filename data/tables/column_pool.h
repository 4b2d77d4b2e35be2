// A table's columns while they are given their parts, and the parts that need no guess: those that a flag gives, and
// those that a model was trained on.
#pragma once

#include <heed/data/tables/columns.h>
#include <heed/data/tables/profile.h>

namespace heed::data {

inline constexpr std::string_view kTextFlag = "--text (A,B for a pair, A+B to join them)";

class ColumnPool {
 public:
  ColumnPool(const Grid& grid, const TableOptions& options)
      : grid_(grid), options_(options), profiles_(profile_columns(grid)), taken_(grid.names.size()) {}

 protected:
  void take_given_texts();
  void take_given_pair();  // a label can be a target, and a text a source
  ColumnList take_given_label(bool may_be_several = false);
  void take_known_texts(bool with_second);
  void take_known_label();
  // The choice, with what it leaves unread.
  Choice finish();

  // The columns that hold something, have no part yet, and pass the test.
  ColumnList free(const std::function<bool(const Profile&)>& test) const;
  // An empty column counts here: to take another in its place would hide the fault.
  ColumnList named(Meaning meaning) const;
  // Keeps those that pass, if `least` of them do.
  void prefer(ColumnList& columns, const std::function<bool(const Profile&)>& test, size_t least = 1) const;

  ColumnList take(ColumnList columns);
  ColumnList one_of(const ColumnList& columns, std::string_view role, std::string_view flag);
  [[noreturn]] void fail_to_find(std::string_view what, std::string_view flag) const;
  [[noreturn]] void fail_to_decide(const ColumnList& columns, std::string_view role, std::string_view flag) const;

  const Grid& grid_;
  const TableOptions& options_;
  std::vector<Profile> profiles_;
  Choice choice_;

 private:
  void take_given(std::string_view flag, std::string_view text, std::string_view second_flag, std::string_view second);
  ColumnList take_given(std::string_view flag, std::string_view value);
  ColumnList take_known(const std::vector<Column>& known);
  bool has_header() const;
  bool has_known_layout() const;
  void report_replaced(const std::vector<Column>& known, const ColumnList& read, bool is_text);

  std::vector<bool> taken_;
  ColumnList told_;  // by a flag or by the model
};

}  // namespace heed::data
