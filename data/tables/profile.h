// What each column of a table holds, judged by a sample of its rows.
#pragma once

#include <heed/data/tables/column_names.h>
#include <heed/data/tables/grid.h>

namespace heed::data {

// The counts are of cells that are not empty.
struct Profile {
  std::string name;
  Meaning meaning = Meaning::unknown;
  size_t rows = 0, filled = 0, distinct = 0;
  size_t bytes = 0, words = 0;
  size_t numbers = 0, bits = 0;  // bits are 0 or 1, or words for those
  size_t amounts = 0;            // numbers, also with thousands or a unit
  size_t with_letters = 0;
  size_t lists = 0;       // of strings or numbers
  size_t codes = 0;       // single words with a digit or a slash: "r17", an address
  size_t dates = 0;       // in any spelling: "2024-01-02", "Mon Apr 06 22:19:45 PDT 2009"
  size_t credits = 0;     // "CC-BY 2.0 Attribution: ..."
  size_t increments = 0;  // numbers that are one more than the one above

  bool mostly(size_t count) const { return count * 10 > filled * 8; }
  double mean_bytes() const { return static_cast<double>(bytes) / static_cast<double>(std::max<size_t>(filled, 1)); }
  // Some scripts have no spaces.
  bool has_sentences() const { return filled > 0 && (words >= 4 * filled || mean_bytes() > 36); }
  bool has_phrases() const { return filled > 0 && (2 * words >= 3 * filled || mean_bytes() > 18); }
  bool counts_rows() const { return filled >= 3 && distinct == filled && increments * 2 >= filled; }
  bool is_id() const { return (meaning == Meaning::id && words < 2 * filled) || counts_rows(); }
  bool is_aside() const { return meaning == Meaning::aside || mostly(dates) || mostly(credits); }
  // A few short values, each in many rows.
  bool is_grouping() const { return filled > 0 && distinct * 2 <= filled && !has_sentences(); }
  bool is_text() const { return !is_id() && with_letters * 2 > filled && !mostly(codes); }
  bool is_mostly_filled() const { return filled * 2 > rows; }
  bool holds_data() const { return !is_id() && !is_aside(); }
  bool is_binary() const { return bits == filled && holds_data(); }
  bool names_classes() const {
    return meaning == Meaning::label || meaning == Meaning::category || meaning == Meaning::group;
  }
  bool is_prose() const { return is_text() && !is_aside() && !is_grouping() && !names_classes(); }
};

std::vector<Profile> profile_columns(const Grid& grid);

// Whether each value of one column always goes with the same value of the other, as a class's number and name do.
bool say_the_same(const Grid& grid, size_t first, size_t second);

}  // namespace heed::data
