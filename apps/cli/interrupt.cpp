#include <heed/apps/cli/interrupt.h>

#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <optional>

namespace heed::cli {
namespace {

std::atomic<bool> deferred = false;
std::atomic<int> requested = 0;  // the signal
std::atomic<std::chrono::steady_clock::time_point> first_request;
std::atomic<const char*> parting_words = "";

// One request can come as two signals: `timeout` sends one to the process and one to its group.
void on_interrupt(int signal) {
  const auto now = std::chrono::steady_clock::now();
  if (requested == 0) first_request = now;
  const bool insists = signal == SIGINT && now - first_request.load() >= std::chrono::seconds(1);
  if (!deferred || insists) {
    alarm(1);  // the write may wait for ever, on a pipe that nobody reads
    std::ignore = write(STDERR_FILENO, parting_words, std::strlen(parting_words));  // streams are not safe here
    std::_Exit(kInterruptedStatus);
  }
  requested = signal;
}

// MPI may link UCX, which takes SIGHUP for itself as it loads, and so undoes nohup. A function in .preinit_array runs
// before any library's, and sees what the process inherited.
constinit std::optional<struct sigaction> inherited_hang_up;
#ifdef __ELF__
void note_hang_up() { sigaction(SIGHUP, nullptr, &inherited_hang_up.emplace()); }
[[gnu::used, gnu::section(".preinit_array")]] void (*const kBeforeLibraries)() = note_hang_up;
#endif

}  // namespace

void exit_on_interrupt() {
  std::signal(SIGINT, on_interrupt);
  if (inherited_hang_up) sigaction(SIGHUP, &*inherited_hang_up, nullptr);
}

void say_on_interrupt(const char* words) { parting_words = words; }

DeferInterrupt::DeferInterrupt() {
  requested = 0;
  deferred = true;
  std::signal(SIGTERM, on_interrupt);
  std::signal(SIGUSR1, on_interrupt);  // mpirun passes this one on and waits; after the others it kills within a second
  hang_up_ = std::signal(SIGHUP, SIG_IGN);
  if (hang_up_ != SIG_IGN) std::signal(SIGHUP, on_interrupt);  // under nohup the run goes on
  broken_pipe_ = std::signal(SIGPIPE, SIG_IGN);                // Ctrl-C on `heed ... 2>&1 | tee` ends tee first
}

DeferInterrupt::~DeferInterrupt() {
  std::signal(SIGHUP, hang_up_);
  std::signal(SIGPIPE, broken_pipe_);
  deferred = false;
}

bool interrupt_requested() { return requested != 0; }

bool was_ctrl_c() { return requested == SIGINT; }

}  // namespace heed::cli
