#include <heed/apps/cli/columns.h>
#include <heed/apps/cli/command.h>
#include <heed/apps/cli/findings.h>
#include <heed/apps/cli/job_display.h>
#include <heed/apps/cli/model_folder.h>
#include <heed/apps/cli/output.h>
#include <heed/apps/cli/training_display.h>
#include <heed/apps/explain/time_lapse.h>
#include <heed/apps/report/report.h>
#include <heed/apps/train/data_task.h>
#include <heed/apps/train/findings.h>
#include <heed/apps/train/ranks/mpi/job.h>
#include <heed/apps/train/ranks/ranks.h>
#include <heed/apps/train/run/run_files.h>
#include <heed/apps/train/run/run_layout.h>
#include <heed/apps/train/setting_table.h>
#include <heed/autograd/runtime.h>
#include <heed/data/hub.h>

#include <algorithm>
#include <cmath>

namespace heed::cli {
namespace {

// The flags that are set, as they are typed. The precision is one of them, because it changes the bits.
std::string as_flags(const train::Settings& settings) {
  std::string flags;
  for (const auto& [flag, value] : train::as_typed(settings))
    flags += value ? fmt::format("{} {} ", flag, shell_quote(*value)) : fmt::format("{} ", flag);
  return fmt::format("{}--precision {}", flags, precision_name());
}

std::vector<std::string> plan_of(const train::DataTask& task) {
  const train::Settings& settings = task.settings();
  std::vector<std::string> lines = task.summary().lines;
  for (std::string& line : lines) line = std::string(translated(line));
  const std::string length =
      settings.time
          ? tr("{} seconds", *settings.time)
          : tr("{}{} steps ({:.1f} epochs)", settings.plateau ? translated("at most ") : "",
               with_commas(settings.steps.value_or(0)), settings.steps.value_or(0) / task.summary().steps_per_epoch);
  lines.push_back(tr("A {} of {} parameters, for {}", task.summary().model,
                     with_commas(task.objective().model().parameter_count()), length));
  lines.push_back(translated("Settings: ") + as_flags(settings));
  return lines;
}

struct FinishedRun {
  const train::DataTask& task;
  const train::Outcome& outcome;
  const train::Findings& findings;
  const std::string& folder;
  double seconds;
};

void print_record(const FinishedRun& run) {
  std::vector<JsonField> fields{{"steps", run.outcome.steps},
                                {"seconds", run.seconds},
                                {"train_examples", run.task.summary().train_examples},
                                {"valid_examples", run.task.summary().valid_examples},
                                {"valid_loss", run.outcome.valid_loss},
                                {"best_step", run.outcome.best_step},
                                {"parameters", run.task.objective().model().parameter_count()},
                                {"flags", as_flags(run.outcome.repeat)}};
  add_score_fields(fields, run.findings.scores, "valid_");
  if (run.findings.is_cross_validated) fields.push_back({"cross_validated", true});
  print_json(fields);
}

void print_summary(const FinishedRun& run) {
  print_line("Trained to step {} in {:.1f} s. {} holds the best weights, of step {}.", run.outcome.steps, run.seconds,
             shell_quote(run.folder), run.outcome.best_step);
  print_line("Validation loss: {} {}, on {}", train::loss_text(run.outcome.valid_loss, 4),
             translated(run.task.summary().loss_unit), data::count_of(run.task.summary().valid_examples, "example"));
  print_findings(run.findings);
}

// With fewer rows, most words of a new text have never been seen.
constexpr int64_t kRowsToLearnWords = 1000;

void suggest_pretrained(const data::Tokenizer& tokenizer) {
  int64_t foreign = 0;  // to an English model
  for (int32_t id = 0; id < tokenizer.size(); ++id)
    foreign += std::ranges::any_of(tokenizer.token(id), [](unsigned char byte) { return byte >= 0x80; }) ? 1 : 0;
  const bool is_english =
      10 * foreign < tokenizer.size() && tokenizer.encode("the").size() == 1 && tokenizer.encode("and").size() == 1;
  note("These are few rows to learn a language from. A model that has read it should do better: add --from {}",
       is_english ? "sentence-transformers/all-MiniLM-L6-v2"
                  : "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2");
}

// A saved run needs nothing more from its first model, which may have been removed, or changed on the hub.
std::string folder_to_start_from(const std::string& model, const train::RunFolder& run) {
  if (!run.resumes()) return model_folder(model);
  const std::string first = run.files().saved()->settings.from.value_or(model);
  const bool is_same_path = (std::filesystem::absolute(first) / "").lexically_normal() ==
                            (std::filesystem::absolute(model) / "").lexically_normal();
  return is_same_path || data::is_fetched_from(first, model) ? first : model;
}

// After an --overwrite that was cut short, --resume could mean either of two runs.
void say_which_run_resumes(const train::RunFiles& files) {
  const std::string out = shell_path(files.path().string());
  if (files.is_beside_old_run()) {
    note("Going on with the run that --overwrite started. To go on with the earlier run in {} instead, remove {}", out,
         shell_path(files.home().string()));
  } else if (std::filesystem::exists(files.path() / train::kNewRun)) {
    warn("the last --overwrite saved nothing, so this resumes the earlier run in {}. To replace it, give --overwrite",
         out);
  }
}

void check_each_rank_can_read(const train::DataFiles& files) {
  for (const std::string& file : {files.train, files.valid}) {
    std::error_code is_missing;  // the reader will say so
    if (std::filesystem::is_other(file, is_missing))
      fail("{} is a pipe or a device, and each rank must read the data; save it as a file", file);
  }
}

// A rank that follows shows nothing. It must outlive a signal, or the leader could not finish the step and save it.
class SilentRank final : public train::Observer {
  void started(const train::Settings& /*settings*/, int64_t /*step*/) override { defer_interrupt_.emplace(); }
  bool wants_to_stop() override { return interrupt_requested(); }

  std::optional<DeferInterrupt> defer_interrupt_;
};

// With --watch, it also takes the frames of a time-lapse.
class WatchingDisplay final : public TrainingDisplay {
 public:
  using TrainingDisplay::TrainingDisplay;

  void watch(const train::DataTask& task, const std::string& typed) {
    const std::string text = data::decode_text(typed, "--watch");
    naming_file("--watch", [&] { lapse_.emplace(task.trained_model(), task.tokenizer(), text); });
    announce("", describe_unknown_text(task.tokenizer(), {text}));
  }
  std::vector<Json> frames() const { return lapse_ ? lapse_->frames() : std::vector<Json>(); }

  void started(const train::Settings& settings, int64_t step) override {
    if (lapse_ && step > 0) lapse_->start_at(step);
    TrainingDisplay::started(settings, step);
  }
  void stepped(const train::Progress& progress) override {
    if (lapse_) lapse_->stepped(progress);
    TrainingDisplay::stepped(progress);
  }

 private:
  std::optional<explain::TimeLapse> lapse_;
};

class Train final : public Command {
  Usage usage() override {
    const std::string saving = "Checkpoints";
    std::vector<Flag> flags = {
        {"KIND", &kind_, "What to train", one_of(train::task_kinds())},
        {"FILE", &file_, "The text, table, folder or archive to learn from, or toy:NAME"},
        {"--out DIR", &given_out_, "The folder for the model; it is made if it is missing"},
        {"--valid FILE", &valid_, "The data to measure on. Default: 10% of FILE"},
        {"--dry-run", &dry_run_, "Show what is read and what would be trained, and write nothing"},
        {"--watch TEXT", &watched_, "Put a time-lapse of every head's attention on this text into report.html"},
    };
    columns_.add_flags(flags);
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
    flags.push_back(
        {"--resume", &resume_, "Go on with the run in DIR; with more --steps or --epochs, a finished one", {}, saving});
    flags.push_back(
        {"--overwrite", &overwrite_, "Replace the run in DIR, once the new one has learned and saved", {}, saving});
    return {.name = "train",
            .section = Section::training,
            .summary = "Train a model. What no flag sets is chosen to suit the data",
            .flags = flags,
            .examples = {"train gpt toy:stories --out runs/stories", "train classifier reviews.xlsx --dry-run",
                         "train gpt chats.jsonl --from HuggingFaceTB/SmolLM2-135M-Instruct --out runs/mine",
                         "train gpt poem.txt --out runs/poem --time 30",
                         "train gpt book.txt --out runs/book --layers 6 --width 256 --epochs 10 --resume"}};
  }

  void run(const CommonFlags& common) override try {
    const train::Stopwatch stopwatch;
    check_usage();
    const train::DataFiles files{file_, valid_.value_or(""), columns_.options(common)};
    if (dry_run_) return plan(common, files);
    out_ = given_out_.value_or("");
    SilentRank silent;
    const auto ranks = mpi::join_job(common.threads_given);
    if (ranks->leads()) return lead(common, files, {.stopwatch = stopwatch, .ranks = ranks.get()});
    try {
      train::follow(kind_, files, out_, silent, *ranks);
    } catch (const Error& error) {
      fail("rank {}: {}", ranks->rank(), error.what());
    }
  } catch (const train::Int8Refused& error) {
    throw UsageError(error.what());
  }

  void plan(const CommonFlags& common, const train::DataFiles& files) {
    settings_.seed = common.seed;
    if (settings_.from) settings_.from = model_folder(*settings_.from);
    const JobDisplay progress;
    TrainingDisplay display;
    const train::RunFolder nowhere(std::make_unique<train::RunFiles>());
    const auto task = train::make_task(kind_, files, settings_, nowhere, display);
    train::DataRead read = task->summary().read;
    if (read.problem == ProblemType::regression) read.labels.clear();  // its one label is only a name
    if (common.json) {
      for (const std::string& line : plan_of(*task)) note("{}", line);
      return print_json({{"examples", read.examples},
                         {"labels", read.labels},
                         {"first", Json::object({{"input", read.first_input}, {"output", read.first_output}})},
                         {"train_examples", task->summary().train_examples},
                         {"valid_examples", task->summary().valid_examples},
                         {"parameters", task->objective().model().parameter_count()},
                         {"flags", as_flags(task->settings())}});
    }
    for (const std::string& line : plan_of(*task)) print_line("{}", line);
    print_what_was_read(read);
  }

  void lead(const CommonFlags& common, const train::DataFiles& files, train::LoopOptions options) {
    if (options.ranks->count() > 1) check_each_rank_can_read(files);
    // Under a time limit, a little is kept for the findings and for starting and leaving the process.
    const double sample_seconds = std::min(0.03 * settings_.time.value_or(0), settings_.from ? 5.0 : 1.0);
    options.spare_seconds = 0.03 + sample_seconds;
    options.save_every = save_every_.value_or(0);

    train::RunFolder folder(out_, resume_      ? train::IfUsed::resume
                                  : overwrite_ ? train::IfUsed::overwrite
                                               : train::IfUsed::refuse);
    if (folder.resumes()) say_which_run_resumes(folder.files());
    if (common.seed_given || !folder.resumes()) settings_.seed = common.seed;
    if (const std::string model = settings_.from.value_or(""); !model.empty()) {
      settings_.from = folder_to_start_from(model, folder);
      if (!folder.resumes() && settings_.from != model) options.stopwatch = {};  // --time is not for downloading
    }
    // The default depends on the processor, and a run may have moved to another.
    std::optional<UsePrecision> saved_precision;
    if (folder.resumes() && !common.precision_given) saved_precision.emplace(precision_of(*folder.files().saved()));
    bool was_finished = false;
    const JobDisplay progress;
    std::unique_ptr<train::DataTask> task;
    WatchingDisplay display([&](int64_t step) { introduce(*task, step, was_finished, options.ranks->count()); },
                            [&] { say_how_to_go_on(/*has_saved=*/true); });
    task = train::make_task(kind_, files, settings_, folder, display, options);
    if (watched_) display.watch(*task, *watched_);
    was_finished = folder.resumes() && folder.files().saved()->finished;

    const train::Outcome outcome = train::train(*task, task->settings(), folder, display, options);
    if (!outcome.finished) throw Interrupted(stop_message(outcome.steps, folder.files()));
    if (outcome.best_step == 0 && task->summary().starts_fitted) {
      if (!task->settings().from && task->summary().train_examples < kRowsToLearnWords)
        suggest_pretrained(task->tokenizer());
      note("The layers did not clearly beat the linear model of step 0 in validation, so {} holds that",
           shell_path(out_));
    } else if (outcome.best_step == 0) {
      warn("no step beat the weights of step 0 in validation, so {} holds those; try a lower --lr, or more data",
           shell_path(out_));
    }
    if (report::was_still_learning(out_, *task, outcome)) report(Level::note, report::kStillLearning);
    if (outcome.stopped_early) note("Stopped early: validation has not improved within --patience");
    if (task->settings().time) note("To repeat this run exactly: {}", as_flags(outcome.repeat));
    const double deadline = 0.985 * task->settings().time.value_or(INFINITY) - 0.03;
    const train::Findings findings = task->findings(deadline - options.stopwatch.seconds());
    (common.json ? print_record : print_summary)({*task, outcome, findings, out_, options.stopwatch.seconds()});
    if (!findings.suspects.empty()) note("The report lists the training rows whose labels are most in doubt");
    note("Curves and more: {}",
         shell_path(report::write_report(out_, *task, outcome, findings, display.frames()).string()));
    const train::TaskSummary& summary = task->summary();
    note("Try next: {} {} {} {}{}", program_name(), summary.command, shell_path(out_),
         summary.example.starts_with('-') ? "-- " : "", shell_quote(summary.example));
  }

  void check_usage() const {
    if (!given_out_ && !dry_run_) throw UsageError("--out is required: name a folder for the model, or give --dry-run");
    if (resume_ && dry_run_) throw UsageError("--dry-run plans a new run and --resume goes on with one; give one");
    if (resume_ && overwrite_) throw UsageError("--resume goes on with a run and --overwrite replaces it; give one");
    if (settings_.steps && settings_.epochs) throw UsageError("--steps and --epochs both set the length; give one");
    if (valid_ == "") throw UsageError("--valid: expected a file, got nothing");
    try {
      train::check_settings(settings_);
    } catch (const Error& error) {
      throw UsageError(error.what());
    }
  }

  std::string stop_message(int64_t step, const train::RunFiles& files) const {
    const std::string old_run = tr(" The model in {} is still the earlier run's.", shell_path(out_));
    return tr("Stopped after step {}, and saved in {}.{} To go on, give the same command {} --resume.", step,
              shell_path(files.home().string()), files.is_beside_old_run() ? old_run : "",
              overwrite_ ? translated("without --overwrite, and with") : translated("with"));
  }

  // For a Ctrl-C that does not wait. Until this run has saved, --resume would find the one that it is to replace.
  void say_how_to_go_on(bool has_saved) const {
    say_on_interrupt(
        !overwrite_ ? translated("\nStopped. To go on from the last save, give the same command with --resume.\n")
        : has_saved ? translated("\nStopped. To go on from the last save, give --resume in place of --overwrite.\n")
                    : translated("\nStopped before the first save. To start again, give the same command.\n"));
  }

  void introduce(const train::DataTask& task, int64_t step, bool was_finished, int64_t ranks) const {
    say_how_to_go_on(/*has_saved=*/false);
    for (const std::string& line : plan_of(task)) note("{}", line);
    if (ranks > 1) {
      note("{} ranks share each batch; threads in this one: {}", ranks, threads());
      note("To stop and save, send SIGUSR1 to mpirun. After Ctrl-C it leaves only a second for that");
    }
    if (was_finished) {
      note("The run in {} has finished already; to train on, give more --steps or --epochs", shell_quote(out_));
    } else if (step > 0) {
      note("Resuming after step {}", step);
    }
  }

  std::string kind_, file_, out_;
  std::optional<std::string> valid_, given_out_, watched_;
  Columns columns_;
  train::Settings settings_;
  std::optional<int64_t> save_every_;
  bool resume_ = false, overwrite_ = false, dry_run_ = false;
};

const Registered<Train> kTrain;

}  // namespace
}  // namespace heed::cli
