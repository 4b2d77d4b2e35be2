#include <heed/apps/cli/interrupt.h>
#include <heed/apps/cli/output.h>
#include <heed/apps/cli/parser.h>
#include <heed/autograd/runtime.h>
#include <heed/autograd/scopes.h>

#include <fcntl.h>
#include <unistd.h>

#include <new>

namespace heed::cli {
namespace {

constexpr int kFailedStatus = 1;
constexpr int kBadUsageStatus = 2;

// A file that is opened takes the lowest free number. In place of a closed stream, it would get the console's text.
bool fill_closed_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (fcntl(stream, F_GETFD) < 0 && ::open("/dev/null", O_RDWR) != stream) return false;
  }
  return true;
}

void run(const Invocation& invocation) {
  if (invocation.command == nullptr) return;
  if (invocation.threads) set_threads(static_cast<int>(*invocation.threads));
  std::optional<UsePrecision> use_precision;
  if (invocation.precision) use_precision.emplace(precision_named(*invocation.precision).value_or(Precision::f32));
  set_random_state({.seed = invocation.common.seed});
  invocation.command->run(invocation.common);
}

int exit_status(int argc, const char* const* argv) {
  try {
    run(parse_command_line(argc, argv));
    return 0;
  } catch (const Interrupted& interrupted) {
    report(Level::note, interrupted.what());
    return kInterruptedStatus;
  } catch (const UsageError& error) {
    report(Level::error, error.what());
    return kBadUsageStatus;
  } catch (const std::bad_alloc&) {
    report(Level::error, "out of memory. Use a smaller model, batch, context or file");
    return kFailedStatus;
  } catch (const std::exception& error) {
    report(Level::error, error.what());
    return kFailedStatus;
  }
}

}  // namespace
}  // namespace heed::cli

int main(int argc, char** argv) {
  if (!heed::cli::fill_closed_streams()) return heed::cli::kFailedStatus;
  heed::cli::exit_on_interrupt();
  return heed::cli::exit_status(argc, argv);
}
