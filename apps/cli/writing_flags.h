// How `generate`, `chat` and `eval` write: as the flags say, or else the model's generation_config.json, or else heed.
#pragma once

#include <heed/apps/cli/model_folder.h>

namespace heed::cli {

class WritingFlags {
 public:
  void add_search_flags(std::vector<Flag>& flags);
  void add_sampling_flags(std::vector<Flag>& flags);

  WritingOptions options() const;  // fails unless they make sense together

 private:
  WritingOptions given_;
  std::optional<std::string> early_stopping_;
};

void print_written(const Generated& written);  // as JSON

}  // namespace heed::cli
