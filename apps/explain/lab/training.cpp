// The lab's training: the tasks and the step of `heed train`, with no folder, so that nothing is left on the disk.
#include <heed/apps/explain/lab/lab.h>
#include <heed/apps/explain/time_lapse.h>
#include <heed/apps/pipeline/pipeline.h>
#include <heed/apps/train/run/pace.h>
#include <heed/apps/train/run/restore.h>
#include <heed/apps/train/run/run_files.h>
#include <heed/apps/train/setting_table.h>

#include <cstdio>

namespace heed::explain {
namespace {

int64_t size_in(const JsonView& request, const char* key, uint64_t least, uint64_t most) {
  const uint64_t size = request[key].count();
  if (size < least || size > most) fail("{}: expected a number from {} to {}, got {}", key, least, most, size);
  return static_cast<int64_t>(size);
}

train::Settings settings_in(const JsonView& request, uint64_t seed) {
  train::Settings settings{.layers = size_in(request, "layers", 1, 4),
                           .heads = size_in(request, "heads", 1, 8),
                           .width = size_in(request, "width", 8, 128),
                           .context = 64,
                           .batch = 16,
                           .steps = size_in(request, "steps", 1, 10'000),
                           .seed = seed};
  if (!request["rate"].absent()) settings.lr = request["rate"].number();
  if (!request["positions"].flag_or(true)) settings.positions = "none";
  train::check_settings(settings);
  return settings;
}

std::string toy_corpus_for(const std::string& kind, Language language) {
  return fmt::format("toy:{}{}",
                     kind == "gpt"    ? "stories"
                     : kind == "bert" ? "sentences"
                                      : "translate",
                     language == Language::vi ? "-vi" : "");
}

// The learner's own text is read from a file that has no name.
std::unique_ptr<train::DataTask> task_for(const JsonView& request, const LabSettings& lab) {
  const std::string &kind = request["kind"].string(), &text = request["text"].string();
  request["kind"].allow({"gpt", "bert", "t5"});
  const train::Settings settings = settings_in(request, lab.seed);
  const train::RunFolder nowhere(std::make_unique<train::RunFiles>());
  train::Observer quiet;
  if (text.empty()) return train::make_task(kind, {toy_corpus_for(kind, lab.language)}, settings, nowhere, quiet);

  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> file(std::tmpfile(), std::fclose);
  if (!file || std::fwrite(text.data(), 1, text.size(), file.get()) != text.size() ||
      std::fseek(file.get(), 0, SEEK_SET) != 0)
    fail("cannot write a temporary file");
  const std::string path = fmt::format("/dev/fd/{}", fileno(file.get()));
  try {
    return train::make_task(kind, {path}, settings, nowhere, quiet);
  } catch (const Error& error) {
    std::string message = error.what();
    if (const size_t at = message.find(path); at != std::string::npos)
      message.replace(at, path.size(), translated("your text"));
    throw Error(message);
  }
}

}  // namespace

void Lab::run_training(const JsonView& request, const Send& send) {
  const std::unique_ptr<train::DataTask> task = task_for(request, settings_);
  const std::string& typed = request["watch"].string();
  const std::string example = task->summary().example;
  std::string watched = typed.empty() ? words_that_fit(example, task->tokenizer(), kMostWatchedTokens)
                                      : data::decode_text(typed, "the text");
  if (watched.empty()) watched = example;  // a script without spaces has no words to cut it at
  TimeLapse lapse(task->trained_model(), task->tokenizer(), watched);

  const auto trained =
      std::make_shared<Trained>(LabModel{tr("trained here"), task->trained_model(), task->tokenizer()});
  trained->sentence = watched;
  const std::lock_guard training(trained->training);
  {
    const std::lock_guard lock(mutex_);
    trained_ = trained;
  }

  const train::Settings& settings = task->settings();
  const int64_t steps = settings.steps.value_or(0);
  const auto send_line = [&](const Json& line) { return send(line.compact() + '\n'); };
  send_line(Json::object({{"watch", watched},
                          {"parameters", task->trained_model().parameter_count()},
                          {"rate", settings.lr},
                          {"warnings", describe_unknown_text(task->tokenizer(), {watched})}}));
  send_line(Json::object({{"frame", lapse.frames().back()}}));
  train::Stepper stepper(task->objective(), train::step_options(settings, nullptr));
  const train::Pace pace(settings, {}, 0);
  for (int64_t step = 0; step < steps; ++step) {
    const train::Progress progress{step + 1, stepper.step(step, pace.rate(step)),
                                   static_cast<double>(step + 1) / static_cast<double>(steps)};
    if (lapse.stepped(progress) && !send_line(Json::object({{"frame", lapse.frames().back()}}))) return;
  }
}

}  // namespace heed::explain
