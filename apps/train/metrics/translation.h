// Scores of a whole corpus of outputs, each against one reference. They run from 0 to 100, and equal sacreBLEU's
// with its defaults.
#pragma once

#include <string>
#include <vector>

namespace heed::metrics {

// Precision of runs of 1 to 4 words, with a penalty for short output. Cased, "13a" words, exponential smoothing.
double bleu(const std::vector<std::string>& references, const std::vector<std::string>& outputs);

// F-score of runs of 1 to 6 characters, white space aside, in which recall counts twice as much as precision.
double chrf(const std::vector<std::string>& references, const std::vector<std::string>& outputs);

}  // namespace heed::metrics
