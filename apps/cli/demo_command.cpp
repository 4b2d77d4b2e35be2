#include <heed/apps/cli/command.h>
#include <heed/apps/cli/demo_stages.h>
#include <heed/apps/cli/demo_words.h>
#include <heed/apps/cli/findings.h>
#include <heed/apps/cli/output.h>
#include <heed/apps/cli/training_display.h>
#include <heed/apps/explain/debugger/screen.h>
#include <heed/apps/explain/language.h>
#include <heed/apps/report/report.h>
#include <heed/apps/train/run/run_files.h>
#include <heed/autograd/io/files.h>
#include <heed/data/toy.h>

#include <algorithm>

namespace heed::cli {
namespace {

// A demo replaces models only in a folder that has this file.
constexpr const char* kDemoMark = "made-by-demo.txt";

void claim_for_demo(const std::filesystem::path& folder) {
  namespace fs = std::filesystem;
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) fail("cannot make the folder {}: {}; choose another --out", shell_quote(folder.string()), error.message());
  if (fs::exists(folder / kDemoMark)) return;
  if (!fs::is_empty(folder))
    fail("{} holds files that no demo made; choose a new or empty folder with --out", shell_quote(folder.string()));
  replace_file(folder / kDemoMark, "The next `heed demo` replaces the models in this folder.\n");
}

// The progress bar, without a line for each validation.
struct BarOnly final : TrainingDisplay {
  void validated(int64_t /*step*/, double /*loss*/, bool /*is_best*/) override {}
};

class Demo final : public Command {
  struct Shown {
    TrainedToy toy;
    DemoResult result;
    int64_t parameters;
    double seconds;
  };

  Usage usage() override {
    return {.name = "demo",
            .section = Section::training,
            .summary = "Train a GPT, a BERT, a classifier and a T5, and see what each learns",
            .flags = {{"--out DIR", &out_,
                       "The folder for the models: new, empty, or an earlier demo's. Default: runs/demo, or "
                       "runs/demo-vi"}},
            .examples = {"demo", "demo --lang vi"}};
  }

  void run(const CommonFlags& common) override {
    if (out_ == "") throw UsageError("--out: expected a folder's name, got nothing");
    const std::filesystem::path out = out_.value_or(fmt::format("runs/demo{}", words().suffix));
    claim_for_demo(out);
    const auto say = [&](const std::string& text) { common.json ? note("{}", text) : print_line("{}", text); };
    if (!common.json) print_line("{}\n", words().opening);

    const std::vector<DemoStage> stages = demo_stages();
    std::string commands;
    for (size_t i = 0; i < stages.size(); ++i) {
      say(fmt::format("{}. {}", i + 1, words().headings.at(i)));
      const Shown shown = train_and_try(stages[i], out, common.seed);
      common.json ? print_as_json(stages[i], shown) : print_as_text(shown, words().verdicts.at(i));
      commands += fmt::format("   {} {} {} {}\n", program_name(), stages[i].command, shell_path(shown.toy.folder),
                              shell_quote(shown.result.answers.at(0).input));
    }
    if (common.json) return;
    print_line("{}\n\n{}\n{}\n\n   {} train gpt FILE --out runs/mine",
               fmt::format(fmt::runtime(words().closing), program_name()), commands, words().own_file, program_name());
  }

  Shown train_and_try(const DemoStage& stage, const std::filesystem::path& out, uint64_t seed) const {
    const train::Stopwatch stopwatch;
    const std::string corpus = stage.corpus + std::string(words().suffix);
    train::Settings settings = stage.settings;
    settings.seed = seed;
    if (settings.from) settings.from = (out / settings.from.value_or("")).string();

    train::RunFolder folder(out / stage.kind, train::IfUsed::overwrite);
    BarOnly bar;
    const auto task = train::make_task(stage.kind, {std::string(data::kToyPrefix) + corpus}, settings, folder, bar);
    train::Outcome outcome;
    try {
      outcome = train::train(*task, task->settings(), folder, bar);
    } catch (const train::WriteFailure& failure) {
      throw train::WriteFailure(failure.problem(), "the same command starts the demo again");
    }
    if (!outcome.finished) throw Interrupted("Stopped. The same command starts the demo again.");
    const double seconds = stopwatch.seconds();
    report::write_report(folder.path(), *task, outcome, task->findings());

    const TrainedToy toy{folder.path().string(), corpus, heed::open(folder.path()), outcome.valid_loss,
                         task->valid_tokens(),   seed};
    return {toy, stage.try_out(toy), task->objective().model().parameter_count(), seconds};
  }

  static void print_as_json(const DemoStage& stage, const Shown& shown) {
    std::vector<Json> samples;
    samples.reserve(shown.result.answers.size());
    for (const DemoAnswer& answer : shown.result.answers)
      samples.push_back(Json::object({{"input", answer.input}, {"output", answer.output}}));
    std::vector<JsonField> fields{{"kind", stage.kind},
                                  {"folder", shown.toy.folder},
                                  {"parameters", shown.parameters},
                                  {"seconds", shown.seconds}};
    add_score_fields(fields, {shown.result.score});
    fields.push_back({"samples", Json::array(samples)});
    print_json(fields);
  }

  void print_as_text(const Shown& shown, std::string_view verdict) const {
    const auto& [answers, score, baseline, vocabulary] = shown.result;
    print_line("   ({})\n", fmt::format(fmt::runtime(words().cost), with_commas(shown.parameters),
                                        decimal(shown.seconds), std::string(data::kToyPrefix) + shown.toy.corpus));
    const bool is_story = score.name == "perplexity";
    int64_t width = 0;
    for (const DemoAnswer& answer : answers) width = std::max(width, data::count_characters(answer.input));
    for (const auto& [input, output, confidence] : answers) {
      if (is_story) {
        print_text(
            data::printable(explain::debugger::filled(data::replace_all(input + output, "\n", " "), 82, "     ")));
      } else {
        print_line("     {}{}  →  {}{}", input, std::string(width - data::count_characters(input), ' '), output,
                   confidence > 0 ? fmt::format(" ({:.0f}%)", 100 * confidence) : "");
      }
    }
    print_line("\n   {}\n",
               fmt::format(fmt::runtime(verdict), decimal(is_story ? score.value : 100 * score.value),
                           with_commas(score.count), decimal(100 * baseline), decimal(100 * score.interval.low),
                           decimal(100 * score.interval.high), with_commas(vocabulary)));
  }

  static const DemoWords& words() {
    return explain::language_in_use() == explain::Language::vi ? kVietnameseDemo : kEnglishDemo;
  }
  std::string decimal(double number) const { return local(fmt::format("{:.1f}", number)); }
  std::string local(std::string number) const {
    for (char& c : number) c = c == '.' ? words().decimal_mark : c;
    return number;
  }

  std::optional<std::string> out_;
};

const Registered<Demo> kDemo;

}  // namespace
}  // namespace heed::cli
