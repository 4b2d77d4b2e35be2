// How a model reads one text as it learns, for assets/time_lapse.js: the frames of `train --watch` and of the lab.
#pragma once

#include <heed/apps/explain/subject.h>
#include <heed/apps/train/observer.h>
#include <heed/autograd/io/json.h>

namespace heed::explain {

inline constexpr int64_t kMostWatchedTokens = 32;

class TimeLapse {
 public:
  // Takes the first frame, and so fails at once if the model cannot read the text. Watching changes no weight.
  TimeLapse(nn::Model model, data::Tokenizer tokenizer, std::string text);

  void start_at(int64_t step);  // takes the first frame again, as after resuming
  // True if that was the moment for a frame. They lie closer at the start, where most happens.
  bool stepped(const train::Progress& progress);

  // Each has `step`, `loss` (of training, since the frame before), `tokens`, `written`, `output`, and `maps`: of each
  // attention its `module`, its `heads`, and its `weights` [heads, queries, keys] in hundredths.
  const std::vector<Json>& frames() const { return frames_; }

 private:
  Json frame_at(int64_t step);
  std::string output_for(const Subject& subject, const Tensor& log_probabilities) const;

  nn::Model model_;
  data::Tokenizer tokenizer_;
  std::string text_;
  std::vector<Json> frames_;
  int64_t most_frames_ = 0, losses_ = 0;
  double loss_sum_ = 0, next_share_ = 0;
};

}  // namespace heed::explain
