#pragma once

#include <heed/autograd/utility.h>

namespace heed::cli {

inline constexpr int kInterruptedStatus = 130;

// From this call on, Ctrl-C ends the process at once with status 130.
void exit_on_interrupt();
// What it then prints first, which must be a literal.
void say_on_interrupt(const char* words);

// While one of these lives, Ctrl-C, SIGTERM, SIGUSR1 and a closed terminal are only noted, so that the command can put
// its work in order and then throw Interrupted. Another Ctrl-C, a second or more later, ends the process at once.
class [[nodiscard]] DeferInterrupt : NoCopy {
 public:
  DeferInterrupt();
  ~DeferInterrupt();

 private:
  using Handler = void (*)(int);
  Handler hang_up_ = nullptr, broken_pipe_ = nullptr;  // as they were before
};

bool interrupt_requested();
bool was_ctrl_c();  // and not another of those

}  // namespace heed::cli
