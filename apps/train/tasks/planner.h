// Turns the settings that the user gave into a plan. What is left open follows from the data's size and shape; only
// under a time limit does the machine have a say.
#pragma once

#include <heed/apps/train/tasks/cost.h>
#include <heed/apps/train/tasks/start.h>

namespace heed::train {

struct Size {
  int64_t layers, width, head_size = 32;
};

// The data, as a model of one size meets it.
struct Load {
  int64_t examples;  // in an epoch
  double tokens_per_example, work_per_example;
  int64_t valid_tokens;
  double most_epochs, least_steps = 100;  // where no flag sets the length
  int64_t batch = 1;
};

// What suits a run of a known length.
struct Tuning {
  double learning_rate, dropout, weight_decay = 0.1;
  std::optional<int64_t> warmup = {};  // where it is not the usual share of the steps
  std::string advice = {};             // on training longer
};

// A kind of training's part in the plan. The planner calls the three functions in this order.
struct Defaults {
  double work;  // floating-point operations, without --time
  // A pretrained model knows far more than the run can teach it, so the run must take care not to wipe that out.
  bool is_pretrained = false;
  std::vector<Size> sizes = {{1, 1}};  // rising; the plan takes the last one that both the work and the data can feed
  std::function<bool(const nn::Config&, double work)> can_feed = {};
  std::function<Load(Settings&, double work)> load = {};  // it chooses the batch, and what only this kind has
  std::function<Tuning(const Settings&, const Load&, double epochs)> tune = {};
};

struct Plan {
  nn::Config model;
  int64_t context, batch;
  uint64_t seed;
  double short_windows, token_dropout, label_smoothing, adversarial;
  bool balances_classes, freezes_body, starts_fresh, takes_modern_steps;
  std::string advice;
  Settings flags;             // all of it as the flags that give it again, for the loop and the checkpoint
  double expected_steps = 0;  // of a new run, also under a time limit
};

// With `defaults` for what the start's settings leave open.
Plan make_plan(const Start& start, const Defaults& defaults, const LoopOptions& options, Observer& observer);
Plan plan_of(const Start& start);  // whose settings leave nothing open

// For the kinds' defaults.

// Sets `setting` if it is open, and gives its value.
template <typename T>
T choose(std::optional<T>& setting, std::type_identity_t<T> value) {
  if (!setting) setting = std::move(value);
  return *setting;
}

double two_digits(double number);  // 1,873 becomes 1,900: a number that people can read and type

int64_t choose_batch(Settings& settings, Load& load, int64_t wanted);  // as far as the data and --accumulate allow
Settings with_size(Settings settings, const Size& size);               // heads too

// By the settings' `tokenizer` and `vocab`. `options` holds the rest.
data::Tokenizer train_tokenizer(const Settings& settings, std::string_view text, data::TokenizerOptions options);

// Whether it is the modern recipe with its own optimizer, Muon.
bool takes_modern_steps(const Settings& settings);
// Its learning rate, for any family. Wider models and longer runs take smaller steps.
double modern_rate(const Settings& settings, const Load& load, double epochs);
// Muon's update costs as much as the gradient of 2.6 * width tokens, so a batch should hold several times that.
double least_batch_tokens(const Settings& settings);

}  // namespace heed::train
