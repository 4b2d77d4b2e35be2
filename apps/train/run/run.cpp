#include <heed/apps/train/run/checkpoint.h>
#include <heed/apps/train/run/restore.h>
#include <heed/apps/train/run/run.h>
#include <heed/apps/train/setting_table.h>
#include <heed/autograd/create.h>
#include <heed/autograd/error.h>
#include <heed/autograd/hooks.h>
#include <heed/autograd/io/json.h>
#include <heed/autograd/ops/reductions.h>

#include <cmath>

namespace heed::train {
namespace {

using LoggedValues = std::vector<std::pair<std::string, double>>;

std::string metrics_line(int64_t step, const LoggedValues& values) {
  Json line = Json::object({{"step", step}});
  for (const auto& [name, value] : values) line.add(name, Json::rounded(value, 6));
  return line.text();
}

Checkpoint first_state(const Task& task, const Settings& settings) {
  check_settings(settings);
  if (!settings.steps && !settings.time) fail("a run needs a length: set its steps or its time");
  return {.settings = settings,
          .identity = identity_of(task),
          .notes = task.notes(),
          .weights = task.objective().model().trained_parameters()};
}

NamedTensors zeros_like(const NamedTensors& tensors) {
  return transformed(tensors,
                     [](const auto& x) { return NamedTensor{x.name, zeros(x.tensor.shape(), x.tensor.dtype())}; });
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
      folder_(folder.files()),
      observer_(observer),
      ranks_(or_alone(options.ranks)),
      state_(first_state(task, folder_.settings_for(settings))),
      stepper_(task.objective(), step_options(state_.settings, options.ranks)),
      pace_(state_.settings, options, folder_.saved() != nullptr ? folder_.saved()->seconds : 0),
      valid_every_(state_.settings.valid_every.value_or(100)),
      save_every_(options.save_every > 0 ? options.save_every : valid_every_),
      sample_tokens_(validation_sample(!task.score_name().empty())),
      closing_(task.objective().model().parameter_count() / (state_.settings.has_adapters() ? 4 : 1),
               task.valid_tokens(), !task.score_name().empty()) {
  if (folder_.saved() != nullptr) restore(*folder_.saved());
  if (ranks_.count() > 1) brief_followers();
  folder_.begin();
  observer.started(state_.settings, state_.step);
}

void Run::restore(const Checkpoint& saved) {
  try {
    if (const std::string differences = describe_differences(saved.identity, state_.identity); !differences.empty())
      fail("{}; give the same, or start a new run from its weights with --from", differences);
    const NamedTensors parameters = state_.weights;
    copy_values(saved.weights, parameters);
    stepper_.optimizer().load_state(saved.optimizer);
    state_ = saved;
    state_.weights = parameters;
    state_.optimizer.clear();
    if (!saved.best_weights.empty() || saved.best_step > 0 || saved.finished) {
      state_.best_weights = zeros_like(parameters);
      copy_values(saved.best_weights, state_.best_weights);
      if (folder_.is_split_anew() && !saved.finished) {  // later weights must beat them on the same examples
        copy_values(saved.best_weights, parameters);
        const Validation validation = task_.validate_with_score(sample_tokens_);
        state_.best_loss = validation.loss;
        state_.highest_score = validation.score.value_or(0);
        copy_values(saved.weights, parameters);
      }
    }
  } catch (const Error& error) {
    fail("cannot resume {}: {}", folder_.path().string(), error.what());
  }
}

// They resume from this checkpoint, so they learn no tokenizer, choose nothing, and need no sight of the folder.
void Run::brief_followers() {
  Checkpoint start = state_;
  start.optimizer = stepper_.optimizer().state();
  start.weights = task_.objective().model().parameters();  // the frozen ones too
  start.best_weights.clear();
  Safetensors packed = pack_checkpoint(start);
  ranks_.share(packed);
  ranks_.any(false);  // the folder is left alone until each has found the same data
}

void Run::take_step() {
  double rate = pace_.rate(state_.step);
  ranks_.share(rate);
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
  log(metrics_line(state_.step, {{"train_loss", result.loss}, {"lr", rate}, {"gradient_norm", result.gradient_norm}}));
  observer_.stepped({state_.step, result, pace_.share_done(), pace_.seconds_left()});
}

bool Run::validation_due() const { return finished() || state_.step % valid_every_ == 0; }

void Run::validate_and_keep_best() {
  const Stopwatch stopwatch;
  task_.holds_step(state_.step);
  const Validation validation = task_.validate_with_score(sample_tokens_);
  const double loss = validation.loss;
  closing_.validated(stopwatch.seconds());
  if (!std::isfinite(loss)) {
    const std::string first = find_first_non_finite([&] { task_.validate(sample_tokens_); });
    const std::string cause = fmt::format("a NaN or an infinity, first in {}", first.empty() ? "the loss" : first);
    fail_keeping_checkpoint(state_.step == 0
                                ? fmt::format("before any training, the model gave {}; start from another", cause)
                                : fmt::format("validation after step {} gave {}; lower --lr", state_.step, cause));
  }

  const bool is_best = judge(state_, validation);
  if (state_.stale_validations == state_.settings.plateau) pace_.wind_down(state_.step);
  if (is_best) {
    if (state_.best_weights.empty()) state_.best_weights = zeros_like(state_.weights);
    copy_values(state_.weights, state_.best_weights);
    if (validation.calibrate) validation.calibrate(state_.best_weights);
    state_.best_step = state_.step;
    state_.best_loss = loss;
  }
  LoggedValues logged{{"valid_loss", loss}};
  if (validation.score) {
    logged.emplace_back(fmt::format("valid_{}", task_.score_name()), *validation.score);
    observer_.scored(task_.score_name(), *validation.score);
  }
  log(metrics_line(state_.step, logged));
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
  if (state_.settings.time && state_.step != folder_.saved_step()) state_.seconds = pace_.seconds();
  write_to_folder([&] { folder_.save(state_, task_); });
  observer_.saved(state_.step);
  if (folder_.is_beside_old_run()) replace_old_run_if_learned();
  closing_.saved(stopwatch.seconds());
}

void Run::replace_old_run_if_learned() {
  if (has_learned(state_)) return write_to_folder([&] { folder_.replace_old_run(); });
  if (!finished()) return;
  fail_keeping_checkpoint(
      tr("training diverged: the validation loss went from {:.4g} to {:.4g}; lower --lr, or choose another "
         "--out to keep such a run",
         state_.start_loss, state_.last_loss));
}

Outcome Run::outcome() {
  if (!finished()) return {.steps = state_.step};
  copy_values(state_.best_weights, state_.weights);
  task_.holds_step(state_.best_step);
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

void Run::log(const std::string& line) {
  write_to_folder([&] { state_.metrics_bytes = folder_.log(line); });
}

void Run::write_to_folder(const std::function<void()>& write) const {
  try {
    write();
  } catch (const std::runtime_error& error) {
    const int64_t step = folder_.saved_step();
    std::string problem =
        fmt::format("{}. {}", error.what(),
                    step < 0 ? "Nothing had been saved yet" : fmt::format("The checkpoint of step {} is whole", step));
    if (folder_.is_beside_old_run()) {
      problem += fmt::format(", and {} still holds its earlier run", folder_.path().string());
      if (step < 0) {
        folder_.give_up();
        throw WriteFailure(problem, "give the same command again");
      }
    }
    throw WriteFailure(problem,
                       folder_.overwrites() ? "go on with --resume in place of --overwrite" : "go on with --resume");
  }
}

void Run::fail_keeping_checkpoint(std::string_view message) const {
  const std::string folder = folder_.path().string();
  if (folder_.is_beside_old_run()) {
    folder_.give_up();  // resuming would only come here again
    fail("{}. {} still holds its earlier run", message, folder);
  }
  if (folder_.saved_step() < 0)
    fail("{}. Nothing had been saved yet; add --overwrite to use {} again", message, folder);
  fail("{}. {} keeps the checkpoint of step {}", message, folder, folder_.saved_step());
}

}  // namespace heed::train
