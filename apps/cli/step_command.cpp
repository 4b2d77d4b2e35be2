#include <heed/apps/cli/line_editor.h>
#include <heed/apps/cli/subject_flags.h>
#include <heed/apps/explain/debugger/debugger.h>
#include <heed/apps/explain/examples.h>
#include <heed/autograd/io/files.h>

#include <algorithm>

namespace heed::cli {
namespace {

class Step final : public Command {
  using Debugger = explain::debugger::Debugger;
  static constexpr const char* kPrompt = "(step) ";

  Usage usage() override {
    return {
        .name = "step",
        .summary = "Walk through the backward pass, one operation at a time",
        .flags = {{"MODEL", &name_, model_or_example_help(), such_as(explain::example_names())},
                  {"TEXT", &text_, "What the model reads"},
                  target_flag(target_)},
        .examples = {"step", "step attention --lang vi", R"(step runs/bert "time [MASK] like an arrow" --target flies)",
                     R"(step runs/stories "Once upon a time" --json < /dev/null)"}};
  }

  void run(const CommonFlags& common) override {
    // Under --json, what is meant for people goes to standard error.
    screen_ = common.json ? stderr : stdout;
    const std::string example = text_ ? "" : chosen_example(name_.value_or(explain::example_names()[0]), target_);
    explain::debugger::Settings settings{.language = explain::language_in_use(),
                                         .colour = takes_colour(screen_),
                                         .example = example,
                                         .program = program_name()};
    settings.save = [](const std::string& file, const std::string& contents) { replace_file(file, contents); };
    if (common.json) settings.on_step = print_step;
    Debugger debugger(text_ ? open_subject(name_.value_or(""), {.text = *text_, .target = target_})
                            : explain::example_subject(example, explain::language_in_use()),
                      settings);

    debugger.set_size(terminal_columns(screen_), terminal_rows(screen_));
    if (!common.json || is_terminal(stdin)) show(debugger.greeting(/*lists_examples=*/!name_));
    converse(debugger, common);
    if (common.json)
      debugger.finish_silently();
    else if (!debugger.has_quit())
      show(debugger.finish());
  }

  void converse(Debugger& debugger, const CommonFlags& common) const {
    if (!is_terminal(stdin) && needs_decoding_whole(common)) {
      std::string bytes;
      for (int byte = 0; std::ssize(bytes) <= data::kMaxTextBytes && (byte = std::getchar()) != EOF;)
        bytes += static_cast<char>(byte);
      for (const std::string& line : data::split_lines(data::decode_text(bytes, "standard input", common.encoding)))
        answer(debugger, line);
      return;
    }
    LineEditor editor({.prompt = kPrompt,
                       .complete = [&](std::string_view line) { return debugger.completions(line); },
                       .on_idle_interrupt = [&] { note("{}", debugger.screen().texts("interrupted")); }});
    while (!debugger.has_quit()) {
      const std::optional<std::string> line = editor.read();
      if (!line) return;
      answer(debugger, *line);
    }
  }

  // UTF-8 is answered a line at a time, so that a program can converse. In UTF-16, whose byte-order mark starts with
  // a byte that UTF-8 never has, the lines cannot be found before decoding.
  static bool needs_decoding_whole(const CommonFlags& common) {
    const int first = std::ungetc(std::getchar(), stdin);
    return first >= 0xFE || (first != EOF && common.encoding != data::kDefaultEncoding);
  }

  void answer(Debugger& debugger, const std::string& line) const {
    if (debugger.has_quit()) return;
    // A pipe's commands are echoed, so that the output reads as the dialogue that it is.
    if (!is_terminal(stdin)) show(kPrompt + data::on_one_line(line.substr(0, line.find('\r'))) + '\n');
    debugger.set_size(terminal_columns(screen_), terminal_rows(screen_));
    const explain::debugger::Reply reply = debugger.run(line);
    reply.is_error ? note("{}", reply.text) : show(reply.text);
  }

  void show(const std::string& text) const {
    if (text.empty()) return;
    screen_ == stdout ? print_text(text + '\n') : fmt::print(stderr, "{}\n", text);  // with its colours
  }

  static void print_step(const explain::Stepper& stepper, int64_t step) {
    const explain::Value& operation = stepper.current();
    print_json({{"step", step},
                {"op", operation.name},
                {"module", operation.module},
                {"shape", operation.value.shape()},
                {"grad_norm", explain::debugger::norm_of(operation.gradient)}});
    if (step == stepper.last_step()) print_json(gradient_summary(stepper.trace()));
  }

  std::optional<std::string> name_, text_, target_;
  std::FILE* screen_ = stdout;
};

const Registered<Step> kStep;

}  // namespace
}  // namespace heed::cli
