#include <heed/apps/cli/interrupt.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdlib>

namespace heed::cli {
namespace {

std::atomic<bool> deferred = false;
std::atomic<bool> requested = false;
std::atomic<std::chrono::steady_clock::time_point> first_request;

// One request can come as two signals: `timeout` sends one to the process and one to its group.
void on_interrupt(int signal) {
  const auto now = std::chrono::steady_clock::now();
  if (!requested) first_request = now;
  const bool insists = signal == SIGINT && now - first_request.load() >= std::chrono::seconds(1);
  if (!deferred || insists) std::_Exit(kInterruptedStatus);
  requested = true;
}

}  // namespace

void exit_on_interrupt() { std::signal(SIGINT, on_interrupt); }

DeferInterrupt::DeferInterrupt() {
  requested = false;
  deferred = true;
  std::signal(SIGTERM, on_interrupt);
}

DeferInterrupt::~DeferInterrupt() {
  std::signal(SIGTERM, SIG_DFL);
  deferred = false;
}

bool interrupt_requested() { return requested; }

}  // namespace heed::cli
