// A command is one file in this folder: a class that says how it is used and runs, and a line that registers it.
//
//   class Greet final : public Command {
//     Usage usage() override {
//       return {.name = "greet",
//               .summary = "Say hello",
//               .flags = {{"NAME", &name_, "Whom to greet"}, {"--times", &times_, "How often", at_least(1)}},
//               .examples = {"greet Lan --times 3"}};
//     }
//     void run(const CommonFlags& common) override;
//
//     std::string name_;
//     int64_t times_ = 1;
//   };
//   const Registered<Greet> kGreet;
#pragma once

#include <heed/apps/pipeline/shell.h>
#include <heed/autograd/error.h>
#include <heed/autograd/random.h>
#include <heed/data/text.h>

#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace heed::cli {

// The values that a flag accepts. Any other is bad usage.
struct Allowed {
  static constexpr double kNoLimit = std::numeric_limits<double>::infinity();

  double least = -kNoLimit;
  double most = kNoLimit;
  std::vector<std::string> words = {};
  std::vector<std::string> suggestions = {};  // for a shell to complete; they rule nothing out
};
inline Allowed at_least(double least) { return {.least = least}; }
inline Allowed between(double least, double most) { return {.least = least, .most = most}; }
inline Allowed one_of(std::vector<std::string> words) { return {.words = std::move(words)}; }
inline Allowed such_as(std::vector<std::string> words) { return {.suggestions = std::move(words)}; }

struct Flag {
  // "MODEL" is given by position, "--top-k" by name. "--out DIR" also says what the help calls the value.
  // A shell completes a value that is called FILE or PAGE.html with files, and a DIR or a MODEL with folders.
  std::string name;
  // Where the value goes. A plain string that starts empty must be given; other plain values are defaults.
  std::variant<bool*, int64_t*, double*, std::string*, std::optional<int64_t>*, std::optional<double>*,
               std::optional<std::string>*, std::vector<std::string>*>
      value;
  std::string help;
  Allowed allowed = {};
  std::string heading = "Options";
};

// The headings of the list of commands, in order.
enum class Section { training, using_a_model, looking };

struct Usage {
  std::string name;
  Section section = Section::looking;
  std::string summary;
  std::vector<Flag> flags = {};
  std::vector<std::string> examples = {};  // without the program's name
};

// Every command takes these. --threads and --precision are in force when it runs: ask threads() and precision().
struct CommonFlags {
  uint64_t seed = kDefaultSeed;
  std::string encoding{data::kDefaultEncoding};
  bool json = false;
  bool seed_given = false, threads_given = false, precision_given = false;
};

class Command {
 public:
  virtual ~Command() = default;
  virtual Usage usage() = 0;
  // Returning is exit status 0. Any exception is one line on standard error and status 1, but for the two below.
  virtual void run(const CommonFlags& common) = 0;
};

// Flags that make no sense together: exit status 2.
class UsageError : public Error {
 public:
  using Error::Error;
};

// The command stopped because the user asked (see interrupt.h): exit status 130. The message is printed as a note.
class Interrupted : public Error {
 public:
  using Error::Error;
};

inline std::vector<std::unique_ptr<Command>>& registered_commands() {
  static std::vector<std::unique_ptr<Command>> commands;
  return commands;
}

template <typename T>
struct Registered {
  Registered() { registered_commands().push_back(std::make_unique<T>()); }
};

}  // namespace heed::cli
