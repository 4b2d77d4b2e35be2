// From the labels as a file spells them to classes.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace heed::data {

inline constexpr size_t kMostGrades = 11;  // so many numbers are still classes, such as half stars

using Spellings = std::map<std::string, int64_t>;  // with their counts

struct Classes {
  std::map<std::string, std::string> by_spelling;
  std::string merged;  // for people: "'1.0' as '1'". Empty if each spelling stays
};

// Spellings that differ only in case, width, a final full stop, or how they write a number, are one class. It takes the
// name that is `known`, or else the commonest.
Classes merge_spellings(const Spellings& spellings, const std::vector<std::string>& known);

// Those that say that a row has no label, such as "-" among words or "NA" among numbers.
std::set<std::string> marks_of_no_label(const Spellings& spellings);

// "O", or a type with its position in the entity: "B-PER".
bool is_entity_tag(std::string_view tag);

}  // namespace heed::data
