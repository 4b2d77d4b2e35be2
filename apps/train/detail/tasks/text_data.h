// The plain text that a run learns from, whatever its size.
#pragma once

#include <heed/apps/train/detail/request.h>
#include <heed/data/corpus.h>

namespace heed::train::detail {

struct TextPart {
  explicit TextPart(const data::Corpus& text) : corpus(text), sample(text.sample()) {}

  data::Corpus corpus;
  std::string sample;  // for the tokenizer; it has every character
};

struct TextData {
  TextPart train, valid;
  std::vector<std::string> lines;  // for the summary: where the text's size has changed what is done
};

enum class SplitAt { character, line };

using ReadCorpus = std::function<data::Corpus(const std::string& file)>;

// Reads FILE and --valid, as plain text unless `read` is given. Without that flag, it holds out the end of FILE.
TextData read_text_data(const Request& request, SplitAt split_at, ReadCorpus read = {});

// As fingerprint(), of the corpus followed by `ending`.
std::string fingerprint_of(const data::Corpus& corpus, std::string_view ending = {});

}  // namespace heed::train::detail
