#include <heed/apps/cli/command.h>
#include <heed/apps/cli/interrupt.h>
#include <heed/apps/cli/output.h>
#include <heed/apps/cli/process.h>
#include <heed/apps/explain/exercises/catalog.h>
#include <heed/autograd/io/files.h>

#include <sys/wait.h>
#include <unistd.h>

#include <cstring>

namespace heed::cli {
namespace {

using exercises::Exercise;

// It lies beside this program. Where the system does not say where that is, it is looked for on the PATH.
std::string compiler_for_heed() {
  std::error_code unknown;
  return (std::filesystem::read_symlink("/proc/self/exe", unknown).parent_path() / "heed-c++").string();
}

struct ScratchFolder : NoCopy {
  ScratchFolder() {
    if (!mkdtemp(path.data())) fail("cannot make the folder {}: {}", path, std::strerror(errno));
  }
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
  }

  std::string path = (std::filesystem::temp_directory_path() / "heed-exercise-XXXXXX").string();
};

class ExerciseCommand final : public Command {
  Usage usage() override {
    return {.name = "exercise",
            .summary = "Write the parts of a Transformer yourself, and have each one checked",
            .flags = {{"NAME", &name_,
                       "Puts NAME.cpp in this folder, or checks it if it is there. Without it, they are listed",
                       one_of({exercises::kNames.begin(), exercises::kNames.end()})}},
            .examples = {"exercise", "exercise product", "exercise attention --lang vi"}};
  }

  void run(const CommonFlags& common) override {
    const explain::Texts texts("exercises", explain::language_in_use());
    const std::vector<Exercise>& all = exercises::catalog();
    if (!name_) {
      for (const Exercise& exercise : all) {
        const std::string title = texts(fmt::format("{}.title", exercise.name));
        common.json ? print_json({{"name", exercise.name}, {"title", title}})
                    : print_line("{:<17} {}", exercise.name, title);
      }
      if (!common.json) note("\n{}", texts("start", {{"program", program_name()}}));
      return;
    }

    const auto exercise = std::ranges::find(all, *name_, &Exercise::name);
    for (const Exercise* needed : exercise->needs()) {
      if (std::filesystem::exists(std::filesystem::symlink_status(needed->file()))) continue;
      if (needed != &*exercise)
        fail("{} is made of your other answers, and {} is not in this folder; do `{} exercise {}` first",
             exercise->name, needed->file(), program_name(), needed->name);
      replace_file(needed->file(), needed->blank(explain::language_in_use()));
      note("Wrote {}. Open it in an editor: its first lines say what to do.", needed->file());
      if (common.json) print_json({{"name", exercise->name}, {"file", exercise->file()}, {"passed", false}});
      return;
    }
    const bool passed = passes(*exercise, common.json ? STDERR_FILENO : STDOUT_FILENO);
    if (common.json) print_json({{"name", exercise->name}, {"file", exercise->file()}, {"passed", passed}});
    if (!passed) fail("{} does not pass yet. Edit it, and give the same command again", exercise->file());
    if (common.json) return;
    print_line("{}", texts("passes", {{"file", exercise->file()}}));
    print_line("{}", exercise + 1 == all.end()
                         ? texts("last")
                         : texts("next", {{"program", program_name()}, {"name", std::string(exercise[1].name)}}));
  }

  static bool passes(const Exercise& exercise, int output) {
    const DeferInterrupt deferred;  // Ctrl-C ends the compiler or the check, and the folder is then removed
    const ScratchFolder folder;
    const std::string main = folder.path + "/main.cpp", program = folder.path + "/check";
    replace_file(main, exercise.main_program());
    std::vector<std::string> words{compiler_for_heed(), "-Wfatal-errors", "-Werror=return-type", main, "-o", program};
    for (const Exercise* needed : exercise.needs()) words.insert(words.end(), {"-include", needed->file()});
    std::optional<int> status = run_program(words, STDERR_FILENO);
    constexpr int kNotFound = 127;  // the shell's
    if (!status || (WIFEXITED(*status) && WEXITSTATUS(*status) == kNotFound))
      fail("the exercises need heed-c++, which comes with heed, and a C++ compiler; install g++");
    if (status != 0 && !interrupt_requested())
      note(
          "The compiler stopped at the line that it names above. In C++, a statement ends in ; and x^2 is written "
          "square(x).");
    if (status == 0) status = run_program({program, std::string(code_of(explain::language_in_use()))}, output);
    if (interrupt_requested()) throw Interrupted("Interrupted");
    if (status && WIFSIGNALED(*status)) note("Your code crashed: {}", strsignal(WTERMSIG(*status)));
    return status == 0;
  }

  std::optional<std::string> name_;
};

const Registered<ExerciseCommand> kExercise;

}  // namespace
}  // namespace heed::cli
