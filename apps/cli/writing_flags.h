// How `generate` and `eval` write: as the flags say, or else the model's generation_config.json, or else heed.
#pragma once

#include <heed/apps/cli/model_folder.h>

namespace heed::cli {

class WritingFlags {
 public:
  void add_search_flags(std::vector<Flag>& flags);
  void add_sampling_flags(std::vector<Flag>& flags);  // without these, it never samples

  void check() const;  // that they make sense together
  nn::GenerationOptions options(const OpenedWriter& opened) const;

 private:
  bool asks_to_sample() const { return temperature_ != 0.0 && (temperature_ || top_k_ || top_p_); }
  void override_sampling(nn::GenerationOptions& options) const;

  std::optional<int64_t> max_tokens_, min_tokens_, beams_, no_repeat_ngram_, top_k_;
  std::optional<double> length_penalty_, repetition_penalty_, temperature_, top_p_;
  std::optional<std::string> early_stopping_;
  bool may_sample_ = false;
};

}  // namespace heed::cli
