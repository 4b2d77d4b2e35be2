#pragma once

#include <heed/apps/cli/command.h>

namespace heed::cli {

struct Invocation {
  Command* command = nullptr;  // with its flags filled in; none if --help or --version has been answered
  CommonFlags common = {};
  std::optional<int64_t> threads = {};
  std::optional<std::string> precision = {}, language = {};
};

// Throws UsageError.
Invocation parse_command_line(int argc, const char* const* argv);

// The scripts in completion/ ask `heed --complete WORDS` at each Tab, so they know no command or flag themselves.
// `words` follow the program's name, and the last is the one being typed. The answer's first line says which paths the
// shell should add: "files", "folders" or "none". Each further line is a word, and perhaps a tab and its meaning.
std::string completions(const std::vector<Usage>& commands, const std::vector<std::string>& words);

}  // namespace heed::cli
