#include <heed/apps/cli/command.h>
#include <heed/apps/cli/output.h>
#include <heed/apps/cli/training_display.h>
#include <heed/apps/train/gpt_task.h>
#include <heed/nn/models/decoding.h>

#include <algorithm>
#include <cmath>

namespace heed::cli {
namespace {

constexpr int64_t kSampleCharacters = 400;

// The flags that are set, as they are typed. The precision is one of them, because it changes the bits.
std::string as_flags(train::Settings settings) {
  if (settings.steps) settings.epochs.reset();
  std::string flags;
  for (const train::Setting& setting : train::list_settings(settings)) {
    if (!setting.text().empty()) flags += fmt::format("{} {} ", setting.flag, shell_quote(setting.text()));
  }
  return flags + (precision() == Precision::bf16 ? "--precision bf16" : "--precision f32");
}

class Train final : public Command {
  Usage usage() override {
    const std::string saving = "Checkpoints";
    std::vector<Flag> flags = {
        {"KIND", &kind_, "What to train. gpt learns to continue a text", one_of({"gpt"})},
        {"FILE", &file_, "The text to learn from, or toy:NAME"},
        {"--out DIR", &out_, "The folder for the model; it is made if it is missing"},
        {"--valid FILE", &valid_, "The text to measure on. Default: the last 10% of FILE"},
    };
    for (const train::Setting& setting : train::list_settings(settings_)) {
      if (setting.flag == "--seed") continue;  // every command has it
      Flag flag{fmt::format("{}{}", setting.flag, setting.flag == "--from" ? " MODEL" : ""),
                {},
                std::string(setting.help),
                {setting.least, setting.most, setting.words},
                std::string(setting.heading)};
      std::visit([&](auto* member) { flag.value = member; }, setting.value);
      flags.push_back(flag);
    }
    flags.push_back(
        {"--save-every", &save_every_, "Steps between saves. Default: at each validation", at_least(1), saving});
    flags.push_back({"--resume", &resume_, "Go on with the run in DIR, if there is one", {}, saving});
    flags.push_back({"--overwrite", &overwrite_, "Replace the run in DIR", {}, saving});
    return {.name = "train",
            .section = Section::training,
            .summary = "Train a model. What no flag sets is picked to suit the data",
            .flags = flags,
            .examples = {"train gpt toy:stories --out runs/stories", "train gpt poem.txt --out runs/poem --time 30",
                         "train gpt book.txt --out runs/book --layers 6 --width 256 --epochs 10 --resume"}};
  }

  void run(const CommonFlags& common) override {
    // Under a time limit, a little is kept for the sample and for starting and leaving the process.
    const double sample_seconds = common.json ? 0 : std::min(0.03 * settings_.time.value_or(0), 1.0);
    const train::LoopOptions options{.save_every = save_every_.value_or(0), .spare_seconds = 0.03 + sample_seconds};
    check_usage();
    settings_.seed = common.seed;

    train::RunFolder folder(out_, resume_      ? train::IfUsed::resume
                                  : overwrite_ ? train::IfUsed::overwrite
                                               : train::IfUsed::refuse);
    const bool was_finished = folder.saved() != nullptr && folder.saved()->finished;
    std::optional<train::GptTask> task;
    TrainingDisplay display([&](int64_t step) { introduce(task.value(), step, was_finished); });
    task.emplace(train::TextFiles{file_, valid_.value_or(""), common.encoding}, settings_, folder, display, options);

    const train::Outcome outcome = train::train(*task, task->settings(), folder, display, options);
    if (!outcome.finished) {
      throw Interrupted(
          fmt::format("Stopped after step {}, and saved in {}. To go on, give the same command {} --resume.",
                      outcome.steps, shell_quote(out_), overwrite_ ? "without --overwrite, and with" : "with"));
    }
    if (task->settings().time) note("To repeat this run exactly: {}", as_flags(outcome.repeat));
    common.json ? print_record(*task, outcome, options.stopwatch) : print_summary(*task, outcome, options.stopwatch);
    note("Try next: {} generate {} {}{}", program_name(), shell_quote(out_),
         task->opening().starts_with('-') ? "-- " : "", shell_quote(task->opening()));
  }

  void check_usage() const {
    if (resume_ && overwrite_) throw UsageError("--resume goes on with a run and --overwrite replaces it; give one");
    if (settings_.steps && settings_.epochs) throw UsageError("--steps and --epochs both set the length; give one");
    if (valid_ == "") throw UsageError("--valid: expected a file, got nothing");
    try {
      train::check_settings(settings_);
    } catch (const Error& error) {
      throw UsageError(error.what());
    }
  }

  void introduce(const train::GptTask& task, int64_t step, bool was_finished) const {
    const train::Settings& settings = task.settings();
    const auto& batches = task.objective().batches();
    note("{}: {} tokens to train on and {} to validate on, from a vocabulary of {}", file_,
         with_commas(task.train_tokens()), with_commas(task.valid_tokens() + 1), with_commas(task.tokenizer().size()));
    const std::string length = settings.time
                                   ? fmt::format("{} seconds", *settings.time)
                                   : fmt::format("{} steps ({:.1f} epochs)", with_commas(settings.steps.value_or(0)),
                                                 settings.steps.value_or(0) / batches.steps_per_epoch());
    note("A GPT of {} parameters, for {}", with_commas(task.objective().model().parameter_count()), length);
    note("Settings: {}", as_flags(settings));
    if (was_finished) {
      note("The run in {} has finished already", shell_quote(out_));
    } else if (step > 0) {
      note("Resuming after step {}", step);
    }
  }

  static void print_record(const train::GptTask& task, const train::Outcome& outcome,
                           const train::Stopwatch& stopwatch) {
    print_json({{"steps", outcome.steps},
                {"seconds", stopwatch.seconds()},
                {"train_examples", task.objective().batches().windows_per_epoch()},
                {"valid_examples", task.held_out().windows()},
                {"valid_loss", outcome.valid_loss},
                {"best_step", outcome.best_step},
                {"parameters", task.objective().model().parameter_count()},
                {"flags", as_flags(outcome.repeat)}});
  }

  void print_summary(const train::GptTask& task, const train::Outcome& outcome,
                     const train::Stopwatch& stopwatch) const {
    print_line("Trained to step {} in {:.1f} s. {} holds the best weights, of step {}.", outcome.steps,
               stopwatch.seconds(), shell_quote(out_), outcome.best_step);
    print_line("Validation loss: {:.4f} nats a token\n\nA sample:\n", outcome.valid_loss);
    print_sample(task, stopwatch);
  }

  // It ends at a line break once it is long enough, or when the time is up.
  static void print_sample(const train::GptTask& task, const train::Stopwatch& stopwatch) {
    const data::Tokenizer& tokenizer = task.tokenizer();
    const double deadline = 0.985 * task.settings().time.value_or(INFINITY) - 0.03;
    nn::GenerationOptions options{.max_tokens = 2 * kSampleCharacters,
                                  .sampling = {.temperature = 0.8},
                                  .key = RandomKey(task.settings().seed.value_or(kDefaultSeed))};
    if (const auto unknown = tokenizer.unknown_id()) options.banned_tokens = {*unknown};

    struct Enough {};
    data::StreamDecoder decoder(tokenizer);
    int64_t characters = 0;
    print_text(task.opening());
    try {
      nn::generate(task.objective().model(), tokenizer.encode(task.opening()), options, [&](int32_t id) {
        const std::string piece = decoder.push(id);
        characters += data::count_characters(piece);
        const bool at_good_end = characters >= kSampleCharacters && piece.starts_with('\n');
        if (at_good_end || characters >= 1.25 * kSampleCharacters || stopwatch.seconds() > deadline) throw Enough();
        print_text(piece);
      });
      print_text("\n\n");
    } catch (const Enough&) {
      print_text("\n\n");
    }
  }

  std::string kind_, file_, out_;
  std::optional<std::string> valid_;
  train::Settings settings_;
  std::optional<int64_t> save_every_;
  bool resume_ = false, overwrite_ = false;
};

const Registered<Train> kTrain;

}  // namespace
}  // namespace heed::cli
