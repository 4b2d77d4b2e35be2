#pragma once

#include <heed/apps/train/objective.h>

#include <filesystem>
#include <map>
#include <optional>

namespace heed::train {

using Record = std::map<std::string, std::string>;

struct Validation {
  double loss = 0;
  std::optional<double> score = {};  // such as accuracy or a correlation: at most 1, and higher is better
  double noise = 0;                  // scores that differ by less than this tell the weights no further apart
  // For a model that starts out good: later weights are kept only if both their loss and their score beat step 0's by
  // this much.
  std::optional<double> least_gain = {};
  // Changes a copy of the weights that is to be kept, so that it has this loss.
  std::function<void(const NamedTensors&)> calibrate = {};
};

// All that the loop knows of a kind of training.
class Task {
 public:
  virtual ~Task() = default;

  virtual const Objective& objective() const = 0;

  // The loss on held-out data, with dropout off. Of more than `most_tokens`, a fixed sample of about that size.
  virtual double validate(int64_t most_tokens) const = 0;
  virtual int64_t valid_tokens() const = 0;

  // A classifier's loss climbs as it grows sure of itself, even while it gets more answers right. Such a task names a
  // score, and the loop chooses the best weights by that.
  virtual std::string score_name() const { return ""; }
  virtual Validation validate_with_score(int64_t most_tokens) const { return {validate(most_tokens)}; }
  // Says of which step the model's weights are: before each validation, and when the best ones are put back.
  virtual void holds_step(int64_t /*step*/) const {}

  // Writes the model into an empty folder, with `weights` in place of its parameters.
  virtual void save_model(const NamedTensors& weights, const std::filesystem::path& folder) const = 0;

  // What a resumed run must have in common with the saved one, in words for people: {"training text", "140 bytes ..."}.
  virtual Record identity() const = 0;
  // What the task needs back in order to resume, such as its tokenizer.
  virtual Record notes() const { return {}; }
};

}  // namespace heed::train
