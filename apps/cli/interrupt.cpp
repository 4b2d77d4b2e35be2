#include <heed/apps/cli/interrupt.h>

#include <atomic>
#include <csignal>
#include <cstdlib>

namespace heed::cli {
namespace {

std::atomic<bool> deferred = false;
std::atomic<bool> requested = false;

void on_interrupt(int /*signal*/) {
  if (!deferred || requested.exchange(true)) std::_Exit(kInterruptedStatus);
}

}  // namespace

void exit_on_interrupt() { std::signal(SIGINT, on_interrupt); }

DeferInterrupt::DeferInterrupt() {
  requested = false;
  deferred = true;
}

DeferInterrupt::~DeferInterrupt() { deferred = false; }

bool interrupt_requested() { return requested; }

}  // namespace heed::cli
