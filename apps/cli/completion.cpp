#include <heed/apps/cli/output.h>
#include <heed/apps/cli/parser.h>
#include <heed/data/toy.h>

namespace heed::cli {
namespace {

// "--out" and "DIR" of "--out DIR". Both are "MODEL" of "MODEL".
std::string typed_name(const Flag& flag) { return flag.name.substr(0, flag.name.find(' ')); }
std::string value_name(const Flag& flag) { return flag.name.substr(flag.name.find(' ') + 1); }

const Flag* flag_with_value(const Usage& command, std::string_view name) {
  for (const Flag& flag : command.flags) {
    if (typed_name(flag) == name && !std::holds_alternative<bool*>(flag.value)) return &flag;
  }
  return nullptr;
}

const Flag* argument_at(const Usage& command, int64_t position) {
  for (const Flag& flag : command.flags) {
    const bool takes_the_rest = std::holds_alternative<std::vector<std::string>*>(flag.value);
    if (!flag.name.starts_with('-') && (position-- == 0 || takes_the_rest)) return &flag;
  }
  return nullptr;
}

// The words that begin with what was typed.
class Offers {
 public:
  explicit Offers(std::string typed) : typed_(std::move(typed)) {}

  void add(const std::string& word, std::string_view meaning = "") {
    if (word.starts_with(typed_)) lines_ += fmt::format("{}{}{}\n", word, meaning.empty() ? "" : "\t", meaning);
  }

  void add_flags(const Usage& command) {
    for (const Flag& flag : command.flags) {
      if (flag.name.starts_with('-')) add(typed_name(flag), flag.help);
    }
    add("--help", "Show the help");
  }

  // `before` is "--flag=" where the value shares its word with the flag.
  void add_values(const Flag* flag, const std::string& before = "") {
    if (flag == nullptr) return;
    for (const std::string& word : flag->allowed.words) add(before + word);
    for (const std::string& word : flag->allowed.suggestions) add(before + word);
    const std::string value = value_name(*flag);
    if (value == "DIR" || value == "MODEL") paths_ = "folders";
    if (value == "FILE" || value == "PAGE.html") paths_ = "files";
    if (value != "FILE") return;
    for (const data::ToyCorpus& corpus : data::toy_corpora())
      add(fmt::format("{}{}{}", before, data::kToyPrefix, corpus.name), corpus.description);
  }

  std::string text() const { return paths_ + '\n' + lines_; }

 private:
  std::string typed_, paths_ = "none", lines_;
};

void offer_within(const Usage& command, const std::vector<std::string>& words, Offers& offers) {
  int64_t arguments = 0;
  const Flag* awaiting = nullptr;  // its value
  bool flags_ended = false;
  for (size_t i = 1; i + 1 < words.size(); ++i) {
    if (awaiting != nullptr) {
      awaiting = nullptr;
    } else if (flags_ended || !words[i].starts_with('-')) {
      ++arguments;
    } else {
      flags_ended = words[i] == "--";
      awaiting = flag_with_value(command, words[i]);
    }
  }

  const std::string& typed = words.back();
  const Flag* argument = argument_at(command, arguments);
  if (awaiting != nullptr) return offers.add_values(awaiting);
  if (flags_ended || (argument != nullptr && !typed.starts_with('-'))) return offers.add_values(argument);
  const size_t equals = typed.find('=');
  if (equals == std::string::npos) return offers.add_flags(command);
  offers.add_values(flag_with_value(command, typed.substr(0, equals)), typed.substr(0, equals + 1));
}

class Completion final : public Command {
  Usage usage() override {
    return {.name = "completion",
            .summary = "Print the script with which a shell completes heed's commands",
            .flags = {{"SHELL", &shell_, "Your shell", one_of({"bash", "zsh", "fish"})}},
            .examples = {"completion bash >> ~/.bashrc", "completion fish > ~/.config/fish/completions/heed.fish"}};
  }

  void run(const CommonFlags& common) override {
#include "completion_scripts.inc"
    const char* script = shell_ == "bash" ? kBashScript : shell_ == "zsh" ? kZshScript : kFishScript;
    common.json ? print_json({{"shell", shell_}, {"script", script}}) : print_text(script);
  }

  std::string shell_;
};

const Registered<Completion> kCompletion;

}  // namespace

std::string completions(const std::vector<Usage>& commands, const std::vector<std::string>& words) {
  Offers offers(words.empty() ? "" : words.back());
  for (const Usage& command : commands) {
    if (words.size() <= 1) {
      offers.add(command.name, command.summary);
    } else if (command.name == words.front()) {
      offer_within(command, words, offers);
    }
  }
  if (words.size() == 1 && words.front().starts_with('-')) {
    offers.add("--help", "Show the help");
    offers.add("--version", "Show the version");
  }
  return offers.text();
}

}  // namespace heed::cli
