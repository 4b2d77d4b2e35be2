// Reads CoNLL columns: a word on each line with its tag last, and a blank line after each sentence.
#pragma once

#include <heed/data/table.h>

#include <string>
#include <string_view>
#include <vector>

namespace heed::data {

struct TaggedSentence {
  std::vector<std::string> words;  // never empty
  std::vector<std::string> tags;   // one for each word, as the file spells it: "B-PER"

  bool operator==(const TaggedSentence&) const = default;
};

// Tabs or spaces part the columns. Comments and -DOCSTART- lines are skipped; a word without a tag is an error.
// `form` is that of the words; tags are always composed.
Table<TaggedSentence> read_conll(const std::string& path, std::string_view encoding = kDefaultEncoding,
                                 TextForm form = TextForm::composed);

}  // namespace heed::data
