#pragma once

#include <heed/apps/cli/command.h>

namespace heed::cli {

struct Invocation {
  Command* command = nullptr;  // with its flags filled in; none if --help or --version has been answered
  CommonFlags common = {};
  std::optional<int64_t> threads = {};
  std::optional<std::string> precision = {};
};

// Throws UsageError.
Invocation parse_command_line(int argc, const char* const* argv);

}  // namespace heed::cli
