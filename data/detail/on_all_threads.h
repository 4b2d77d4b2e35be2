#pragma once

#include <heed/autograd/kernels/threads.h>

#include <exception>
#include <functional>
#include <vector>

namespace heed::data::detail {

// Runs work(0) ... work(count - 1), `grain` to a task. Of several errors the first in order is thrown,
// whatever the number of threads.
inline void on_all_threads(int64_t count, int64_t grain, const std::function<void(int64_t)>& work) {
  std::vector<std::exception_ptr> errors(count);
  kernels::parallel_ranges(count, grain, [&](int64_t begin, int64_t end) {
    try {
      for (int64_t i = begin; i < end; ++i) work(i);
    } catch (...) {
      errors[begin] = std::current_exception();
    }
  });
  for (const std::exception_ptr& error : errors) {
    if (error) std::rethrow_exception(error);
  }
}

}  // namespace heed::data::detail
