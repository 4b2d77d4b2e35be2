#pragma once

#include <heed/apps/train/data_task.h>
#include <heed/autograd/error.h>
#include <heed/autograd/io/files.h>

#include "support/fails.h"
#include "support/scratch_folder.h"

#include <doctest/doctest.h>

#include <functional>

namespace heed::train::testing {

namespace fs = std::filesystem;

using test::ScratchFolder;

inline std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

struct StopAfter : Observer {
  explicit StopAfter(int64_t steps) : last(steps) {}
  void stepped(const Progress& progress) override { step = progress.step; }
  bool wants_to_stop() override { return step >= last; }

  int64_t last, step = 0;
};

}  // namespace heed::train::testing
