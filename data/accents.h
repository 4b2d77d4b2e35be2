// Restoring Vietnamese accents, as a task for a tagger. It reads bare words, and each word's tag is its accented
// letters: "toi" has the tag "ô", "duoc" has "đượ", and a word with no accent has "=". A few hundred such tags cover
// the language, and none can turn a word into another. All text is in composed form, as read_text gives it.
#pragma once

#include <heed/data/conll.h>

namespace heed::data {

// In lower case and without accents, character for character: "Đi học" gives "di hoc".
std::string without_accents(std::string_view text);

// The bare words of each line that has any, with their tags.
std::vector<TaggedSentence> accent_tags(std::string_view text);

// Keeps the word's case: "Duoc" and "đượ" give "Được". It stays as it is if it has accents, or if the tag does not fit.
std::string with_accents(std::string_view word, std::string_view tag);

}  // namespace heed::data
