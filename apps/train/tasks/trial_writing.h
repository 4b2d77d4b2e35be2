// How a run that writes ends: it answers some of its held-out prompts, as `eval` would.
#pragma once

#include <heed/apps/train/answers/writing.h>
#include <heed/apps/train/findings.h>

namespace heed::train {

inline constexpr int64_t kTrialsShown = 3;

struct Trial {
  std::vector<int32_t> prompt;
  std::string input, expected;  // for people
};

// How many of `all` examples, which have `tokens` between them, there is time to try.
int64_t trials_among(int64_t all, int64_t tokens);

// In a few batches, for as long as there is time. The samples also show what `first` writes, if there is such a model.
Findings write_and_score(const nn::Model& model, const std::optional<nn::Model>& first,
                         const data::Tokenizer& tokenizer, const std::vector<Trial>& trials,
                         nn::GenerationOptions options, double seconds);

}  // namespace heed::train
