#include <heed/apps/train/detail/run.h>
#include <heed/autograd/create.h>
#include <heed/autograd/error.h>
#include <heed/autograd/hooks.h>
#include <heed/autograd/ops/reductions.h>

#include <algorithm>
#include <cmath>

namespace heed::train::detail {
namespace {

Checkpoint first_state(const Task& task, const Settings& settings) {
  check_settings(settings);
  if (!settings.steps && !settings.time) fail("a run needs a length: set its steps or its time");
  Record identity = task.identity();
  identity["--precision"] = precision() == Precision::bf16 ? "bf16" : "f32";
  return {.settings = settings,
          .identity = std::move(identity),
          .notes = task.notes(),
          .weights = task.objective().model().parameters()};
}

StepOptions step_options(const Settings& settings) {
  const StepOptions usual;
  return {.batch = settings.batch.value_or(usual.batch),
          .parts = settings.accumulate.value_or(usual.parts),
          .optimizer = settings.optimizer == "sgd"    ? OptimizerKind::sgd
                       : settings.optimizer == "adam" ? OptimizerKind::adam
                       : settings.optimizer == "muon" ? OptimizerKind::muon
                                                      : OptimizerKind::adamw,
          .weight_decay = settings.weight_decay.value_or(usual.weight_decay),
          .seed = static_cast<uint64_t>(settings.seed.value_or(usual.seed))};
}

NamedTensors zeros_like(const NamedTensors& tensors) {
  NamedTensors made;
  for (const auto& [name, tensor] : tensors) made.push_back({name, zeros(tensor.shape(), tensor.dtype())});
  return made;
}

void copy_values(const NamedTensors& from, const NamedTensors& to) {
  const NoGrad no_grad;
  for (const auto& [name, tensor] : to) {
    const Tensor values = find_tensor(from, name);
    if (!values) fail("the checkpoint lacks the tensor {}", name);
    if (values.shape() != tensor.shape()) fail("the checkpoint holds the tensor {} in another shape", name);
    tensor.assign(values);
  }
}

}  // namespace

Run::Run(const Task& task, const Settings& settings, RunFolder& folder, Observer& observer, const LoopOptions& options)
    : task_(task),
      folder_(folder),
      observer_(observer),
      state_(first_state(task, folder.settings_for(settings))),
      stepper_(task.objective(), step_options(state_.settings)),
      pace_(state_.settings, options, folder.saved() != nullptr ? folder.saved()->seconds : 0),
      valid_every_(state_.settings.valid_every.value_or(100)),
      save_every_(options.save_every > 0 ? options.save_every : valid_every_),
      sample_tokens_(validation_sample(!task.score_name().empty())),
      closing_(task.objective().model().parameter_count(), task.valid_tokens(), !task.score_name().empty()) {
  if (folder.saved() != nullptr) restore(*folder.saved());
  folder.begin();
  observer.started(state_.settings, state_.step);
}

void Run::restore(const Checkpoint& saved) {
  try {
    for (const auto& [what, ours] : state_.identity) {
      const auto theirs = saved.identity.find(what);
      if (theirs != saved.identity.end() && theirs->second == ours) continue;
      fail("its {} was {}, and this one is {}; give the same, or start a new run from its weights with --from", what,
           theirs == saved.identity.end() ? "none" : theirs->second, ours);
    }
    const NamedTensors parameters = state_.weights;
    copy_values(saved.weights, parameters);
    stepper_.optimizer().load_state(saved.optimizer);
    state_ = saved;
    state_.weights = parameters;
    state_.optimizer.clear();
    if (saved.best_step > 0 || saved.finished) {
      state_.best_weights = zeros_like(parameters);
      copy_values(saved.best_weights, state_.best_weights);
    }
    saved_step_ = saved.step;
  } catch (const Error& error) {
    fail("cannot resume {}: {}", folder_.path().string(), error.what());
  }
}

void Run::take_step() {
  const double rate = pace_.rate(state_.step);
  const Stopwatch stopwatch;
  StepResult result;
  try {
    result = stepper_.step(state_.step, rate);
  } catch (const Error& error) {
    fail_keeping_checkpoint(error.what());
  }
  closing_.stepped(stopwatch.seconds(), result.tokens);

  ++state_.step;
  state_.finished = pace_.ends_after(state_.step, closing_.seconds(validation_due(), save_due()));
  state_.metrics_bytes =
      folder_.log(fmt::format(R"({{"step": {}, "train_loss": {:.6g}, "lr": {:.6g}, "gradient_norm": {:.6g}}})",
                              state_.step, result.loss, rate, result.gradient_norm));
  observer_.stepped({state_.step, result, pace_.share_done(), pace_.seconds_left()});
}

bool Run::validation_due() const { return finished() || state_.step % valid_every_ == 0; }

// Whether these are the best weights so far. Of scores that only noise tells apart the latest wins: it has learned
// longest.
bool Run::judge(const Validation& validation) {
  const double score = validation.score.value_or(0);
  const bool improved =
      state_.best_step == 0 || (validation.score ? score > state_.highest_score : validation.loss < state_.best_loss);
  state_.highest_score = std::max(state_.highest_score, score);
  state_.stale_validations = improved ? 0 : state_.stale_validations + 1;
  if (state_.stale_validations == state_.settings.patience) state_.finished = true;
  return improved || (validation.score && score >= state_.highest_score - validation.noise);
}

void Run::validate_and_keep_best() {
  const Stopwatch stopwatch;
  const Validation validation = task_.validate_with_score(sample_tokens_);
  const double loss = validation.loss;
  closing_.validated(stopwatch.seconds());
  if (!std::isfinite(loss)) {
    const std::string first = find_first_non_finite([&] { task_.validate(sample_tokens_); });
    fail_keeping_checkpoint(fmt::format("validation after step {} gave a NaN or an infinity, first in {}; lower --lr",
                                        state_.step, first.empty() ? "the loss" : first));
  }

  const bool is_best = judge(validation);
  if (is_best) {
    if (state_.best_weights.empty()) state_.best_weights = zeros_like(state_.weights);
    copy_values(state_.weights, state_.best_weights);
    state_.best_step = state_.step;
    state_.best_loss = loss;
  }
  std::string line = fmt::format(R"({{"step": {}, "valid_loss": {:.6g})", state_.step, loss);
  if (validation.score) {
    line += fmt::format(R"(, "valid_{}": {:.6g})", task_.score_name(), *validation.score);
    observer_.scored(task_.score_name(), *validation.score);
  }
  state_.metrics_bytes = folder_.log(line + "}");
  observer_.validated(state_.step, loss, is_best);
}

bool Run::save_due() const { return !finished() && state_.step % save_every_ == 0; }

void Run::save() {
  const Stopwatch stopwatch;
  const NoGrad no_grad;
  for (const auto& [name, weight] : state_.weights) {
    if (std::isfinite(sum(weight).item())) continue;
    fail_keeping_checkpoint(fmt::format("step {} left a NaN or an infinity in {}; lower --lr", state_.step, name));
  }
  state_.optimizer = stepper_.optimizer().state();
  state_.settings = pace_.settings();
  if (state_.settings.time && state_.step != saved_step_) state_.seconds = pace_.seconds();
  folder_.save(state_, task_);
  saved_step_ = state_.step;
  closing_.saved(stopwatch.seconds());
}

Outcome Run::outcome() {
  if (!finished()) return {.steps = state_.step};
  copy_values(state_.best_weights, state_.weights);
  const bool sample_is_all = task_.valid_tokens() <= sample_tokens_;
  const Settings& settings = state_.settings;
  // The rate follows the planned length, also in a run that lost patience before its end.
  const int64_t length = settings.time ? state_.step : settings.steps.value_or(state_.step);
  return {.finished = true,
          .steps = state_.step,
          .best_step = state_.best_step,
          .valid_loss = sample_is_all ? state_.best_loss : task_.validate(task_.valid_tokens()),
          .repeat = pace_.without_clock(length),
          .stopped_early = state_.stale_validations == settings.patience};
}

void Run::fail_keeping_checkpoint(std::string_view message) const {
  const std::string folder = folder_.path().string();
  if (saved_step_ < 0) fail("{}. Nothing had been saved yet; add --overwrite to use {} again", message, folder);
  fail("{}. {} keeps the checkpoint of step {}", message, folder, saved_step_);
}

}  // namespace heed::train::detail
