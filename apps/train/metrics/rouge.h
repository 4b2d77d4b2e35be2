// ROUGE: how much of a reference an output has, as in judging summaries.
#pragma once

#include <heed/apps/train/metrics/translation.h>

namespace heed::metrics {

// Each is the mean over the rows of an F1, from 0 to 1: of words, of pairs of words, and of the longest common
// subsequence. On ASCII they equal those of `rouge-score` without its stemmer. That drops all other letters, and so
// takes "má" for "mà"; here a word is a run of letters and digits of any script.
struct Rouge {
  Estimate words, pairs, subsequence;
};

Rouge estimate_rouge(const std::vector<std::string>& references, const std::vector<std::string>& outputs,
                     TextUnit unit = TextUnit::word);

}  // namespace heed::metrics
