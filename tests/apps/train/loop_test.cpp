// The loop, on a task that is no Transformer: one weight w, pulled towards a number that each example holds.
#include <heed/apps/train/run/run_files.h>
#include <heed/autograd/autograd.h>

#include "apps/train/support.h"

#include <cmath>

namespace heed::train::testing {
namespace {

class Weight : public nn::Module<Weight> {
 public:
  explicit Weight(const nn::Builder& at = nn::Builder()) : Module(at), w(at.parameter("w", {1}, {})) {}
  Tensor w;  // starts at 0
};

struct Pull : Task, Objective {
  std::vector<double> goals = {1};     // by example
  std::vector<int64_t> targets = {1};  // how many targets each example has
  double valid_goal = 1;
  int64_t bad_step = -1;
  bool disk_is_full = false;
  Weight weight;

  const nn::ModuleBase& model() const override { return weight; }
  PartSize size(const Part& part) const override {
    int64_t count = 0;
    for (int64_t i = part.first; i < part.first + part.count; ++i) count += targets[i];
    return {count, count};
  }
  Tensor loss(const Part& part) const override {
    std::vector<float> wanted;
    for (int64_t i = part.first; i < part.first + part.count; ++i) wanted.insert(wanted.end(), targets[i], goals[i]);
    const Tensor miss = weight.w - tensor(wanted);
    const Tensor loss = mean(miss * miss);
    return part.step == bad_step ? log(-loss) : loss;
  }

  const Objective& objective() const override { return *this; }
  double validate(int64_t /*most_tokens*/) const override { return std::abs(weight.w.item() - valid_goal); }
  int64_t valid_tokens() const override { return 1; }
  void save_model(const NamedTensors& weights, const fs::path& folder) const override {
    std::ofstream(folder / "model.safetensors") << weights[0].tensor.item();
    if (disk_is_full) fail("no space left");
  }
  Record identity() const override { return {{"goal", fmt::format("{}", goals[0])}}; }
};

Outcome run(const Pull& task, const Settings& settings, const fs::path& path, IfUsed if_used = IfUsed::refuse,
            int64_t stop_after = 1 << 30) {
  RunFolder folder(path, if_used);
  StopAfter observer(stop_after);
  return train(task, settings, folder, observer);
}

const Settings kTwentySteps{.lr = 0.05, .steps = 20, .valid_every = 2};

TEST_CASE("parts with 3 and 30 targets give the gradient of one batch of 33") {
  for (const int64_t parts : {1, 2, 3}) {
    Pull task;
    task.goals = {1, 9, -2};
    task.targets = {3, 0, 30};
    Stepper stepper(task, {.batch = 3, .parts = parts, .optimizer = OptimizerKind::sgd, .max_gradient_norm = 100});
    const StepResult result = stepper.step(0, 0.1);
    const double gradient = (3 * 2 * (0 - 1.0) + 30 * 2 * (0 + 2.0)) / 33;
    CHECK(result.loss == doctest::Approx((3 * 1 + 30 * 4) / 33.0));
    CHECK(result.gradient_norm == doctest::Approx(gradient));
    CHECK(result.tokens == 33);
    CHECK(task.weight.w.item() == doctest::Approx(-0.1 * gradient));
  }
}

TEST_CASE("a step clips its gradient") {
  Pull task;
  task.goals = {50};
  Stepper stepper(task, {.optimizer = OptimizerKind::sgd});
  CHECK(stepper.step(0, 0.1).gradient_norm == doctest::Approx(100));
  CHECK(task.weight.w.item() == doctest::Approx(0.1));
}

TEST_CASE("a run ends with its best weights, not its last") {
  const ScratchFolder scratch;
  Pull task;
  task.valid_goal = 0.2;  // Adam moves w by about the rate, 0.05, in each step
  const Outcome outcome = run(task, kTwentySteps, scratch / "run");
  CHECK(outcome.steps == 20);
  CHECK(outcome.best_step == 4);
  CHECK(task.weight.w.item() == doctest::Approx(0.2).epsilon(0.01));
  CHECK(outcome.valid_loss == std::abs(task.weight.w.item() - 0.2));
  CHECK(std::stod(read_file(scratch / "run" / "model.safetensors")) == doctest::Approx(task.weight.w.item()));
}

TEST_CASE("a NaN stops the run before the update, names the operation and keeps the checkpoint") {
  const ScratchFolder scratch;
  Pull task, sound;
  task.bad_step = 5;
  const std::string message = error_of([&] { run(task, kTwentySteps, scratch / "run"); });
  for (const char* part : {"step 6 ", "output of log", "checkpoint of step 4"}) {
    CHECK_MESSAGE(message.find(part) != std::string::npos, message);
  }
  run(sound, kTwentySteps, scratch / "sound", IfUsed::refuse, 5);
  CHECK(task.weight.w.item() == sound.weight.w.item());
  CHECK(load_checkpoint(scratch / "run" / "resume.safetensors").step == 4);
}

TEST_CASE("a save that fails leaves a whole model, and a run that resumes to the same end") {
  const ScratchFolder scratch;
  run(Pull(), kTwentySteps, scratch / "whole");
  run(Pull(), kTwentySteps, scratch / "run", IfUsed::refuse, 4);
  const std::string model = read_file(scratch / "run" / "model.safetensors");

  Pull full;
  full.disk_is_full = true;
  CHECK_FAILS(run(full, kTwentySteps, scratch / "run", IfUsed::resume),
              "no space left. The checkpoint of step 6 is whole");
  CHECK(read_file(scratch / "run" / "model.safetensors") == model);

  run(Pull(), kTwentySteps, scratch / "run", IfUsed::resume);
  for (const char* name : {"model.safetensors", "resume.safetensors", "metrics.jsonl"}) {
    CHECK(read_file(scratch / "run" / name) == read_file(scratch / "whole" / name));
  }
}

// Its validations go as the script says, from step 0 on.
struct Scripted : Pull {
  explicit Scripted(std::vector<Validation> validations) : script(std::move(validations)) {}
  std::string score_name() const override { return "accuracy"; }
  Validation validate_with_score(int64_t /*most_tokens*/) const override { return script.at(next++); }

  std::vector<Validation> script;
  mutable size_t next = 0;
};

TEST_CASE("the latest score within noise wins, but never one below that of a model that was given") {
  const auto best_step = [](std::optional<std::string> from, const Validation& last) {
    const ScratchFolder scratch;
    const Scripted task({{0.5, 0.9, 0.05}, {0.6, 0.7, 0.05}, last});
    return run(task, {.from = std::move(from), .steps = 2, .valid_every = 1}, scratch / "run").best_step;
  };
  CHECK(best_step({}, {0.4, 0.88, 0.05}) == 2);
  CHECK(best_step("model", {0.4, 0.88, 0.05}) == 0);
  CHECK(best_step("model", {0.6, 0.9, 0.05}) == 0);
  CHECK(best_step("model", {0.4, 0.9, 0.05}) == 2);
  CHECK(best_step("model", {0.6, 0.91, 0.05}) == 2);
}

TEST_CASE("step 0 still competes after resuming, and patience counts from it") {
  const ScratchFolder scratch;
  const Settings settings{.from = "model", .steps = 9, .valid_every = 1, .patience = 2};
  run(Scripted({{0.5, 0.9, 0.05}}), settings, scratch / "run", IfUsed::refuse, 0);
  const Scripted task({{0.4, 0.89, 0.05}, {0.4, 0.88, 0.05}});
  const Outcome outcome = run(task, settings, scratch / "run", IfUsed::resume);
  CHECK(outcome.steps == 2);
  CHECK(outcome.best_step == 0);
  CHECK(task.weight.w.item() == 0);
}

TEST_CASE("a run is replaced by the first save that has learned, and not by one that has diverged") {
  const ScratchFolder scratch;
  const fs::path model = scratch / "run" / "model.safetensors";
  run(Pull(), kTwentySteps, scratch / "run");
  const std::string old = read_file(model);

  const Scripted one_answer({{0.7, 0.4}, {90, 0.6}});
  CHECK_FAILS(run(one_answer, {.steps = 1}, scratch / "run", IfUsed::overwrite), "training diverged");
  CHECK(read_file(model) == old);

  const Settings settings{.steps = 9, .valid_every = 1};
  run(Scripted({{0.7, 0.4}, {0.8, 0.3}}), settings, scratch / "run", IfUsed::overwrite, 1);
  CHECK(read_file(model) == old);
  run(Scripted({{0.6, 0.5}}), settings, scratch / "run", IfUsed::resume, 2);
  CHECK(read_file(model) != old);
  CHECK(load_checkpoint(scratch / "run" / "resume.safetensors").step == 2);
}

TEST_CASE("resuming names what differs") {
  const ScratchFolder scratch;
  run(Pull(), kTwentySteps, scratch / "run", IfUsed::refuse, 3);
  CHECK_FAILS(run(Pull(), {.lr = 0.5, .steps = 20}, scratch / "run", IfUsed::resume), "--lr 0.05, not 0.5");
  Pull other;
  other.goals = {2};
  CHECK_FAILS(run(other, kTwentySteps, scratch / "run", IfUsed::resume), "its goal was 1, and this one is 2");
}

TEST_CASE("a folder is held by one run at a time") {
  const ScratchFolder scratch;
  {
    RunFolder first(scratch / "run"), made_meanwhile(scratch / "run");
    CHECK_FALSE(fs::exists(scratch / "run"));
    first.files().begin();
    CHECK_FAILS(RunFolder(scratch / "run", IfUsed::overwrite), "in use");
    CHECK_FAILS(made_meanwhile.files().begin(), "in use");
  }
  CHECK(run(Pull(), kTwentySteps, scratch / "run", IfUsed::resume).finished);
}

TEST_CASE("settings out of range are refused before a folder is made") {
  const ScratchFolder scratch;
  CHECK_FAILS(run(Pull(), {}, scratch / "run"), "needs a length");
  CHECK_FAILS(run(Pull(), {.steps = 0}, scratch / "run"), "--steps");
  CHECK_FAILS(run(Pull(), {.lr = NAN, .steps = 1}, scratch / "run"), "--lr");
  CHECK_FAILS(run(Pull(), {.optimizer = "lion", .steps = 1}, scratch / "run"), "adamw or muon or adam or sgd");
  CHECK_FALSE(fs::exists(scratch / "run"));
}

}  // namespace
}  // namespace heed::train::testing
