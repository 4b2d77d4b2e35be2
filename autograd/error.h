#pragma once

#include <heed/autograd/translation.h>
#include <heed/autograd/utility.h>

#include <stdexcept>
#include <utility>

namespace heed {

// Every failure that heed reports. The message names the place, what was expected, what came, and the remedy.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <typename... Args>
[[noreturn]] void fail(fmt::format_string<Args...> message, Args&&... args) {
  throw Error(tr(message, std::forward<Args>(args)...));
}

}  // namespace heed
