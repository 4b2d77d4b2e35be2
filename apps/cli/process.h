// Other programs, run with no shell.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace heed::cli {

// Its status as waitpid() gives it, or nothing if there is no such program. It writes to `output`, a descriptor.
std::optional<int> run_program(const std::vector<std::string>& words, int output);

}  // namespace heed::cli
