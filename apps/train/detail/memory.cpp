#include <heed/apps/train/detail/memory.h>
#include <heed/autograd/error.h>

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>

namespace heed::train::detail {
namespace {

// The least of the machine's memory, the process's limits and its container's.
double usable_bytes() {
  double bytes = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) == 0) bytes = std::min(bytes, static_cast<double>(limit.rlim_cur));
  }
  for (const char* file : {"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"}) {
    if (double limit = 0; std::ifstream(file) >> limit) bytes = std::min(bytes, limit);
  }
  return bytes;
}

}  // namespace

void check_memory(const Dimensions& model, double tokens) {
  // The weights, their gradients, two moments and the best weights; then what each layer keeps for backward.
  const double weights = 5 * sizeof(float) * model.parameters();
  const double activations = sizeof(float) * tokens * model.layers * (8.0 * model.width + model.hidden);
  const double usable = usable_bytes();
  if (weights + activations <= usable) return;
  fail(
      "this run needs at least {:.1f} GB of memory ({:.1f} for the model, {:.1f} for a batch), and {:.1f} GB is all "
      "there is; {}",
      (weights + activations) / 1e9, weights / 1e9, activations / 1e9, usable / 1e9,
      weights > usable / 2 ? "lower --width or --layers" : "lower --batch or --context, or raise --accumulate");
}

void check_memory(const Dimensions& model, const Settings& settings, double tokens_per_example) {
  const double part_examples =
      std::ceil(static_cast<double>(settings.batch.value_or(1)) / settings.accumulate.value_or(1));
  check_memory(model, part_examples * tokens_per_example);
}

}  // namespace heed::train::detail
