// How well a model writes its targets. The findings of a run and `heed eval` both measure here.
#pragma once

#include <heed/apps/train/findings.h>

namespace heed::train {

// "bleu" and "chrf", from 0 to 100. "word_accuracy" is the share of the references' words that the outputs have at the
// same position, and "exact_match" the share of the outputs that have just their reference's words, on the same lines.
// "rouge1", "rouge2" and "rougeL" run from 0 to 1. In a script without spaces, characters stand for words.
// `references` are the file's own targets.
std::vector<Findings::Score> score_outputs(std::vector<std::string> references, std::vector<std::string> outputs);

// Whether two texts differ only in the length of their runs of spaces, and in the white space round their lines.
bool is_same_writing(std::string_view first, std::string_view second);

}  // namespace heed::train
