#include <heed/apps/train/detail/memory.h>
#include <heed/autograd/error.h>

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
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

double hidden_size(const nn::Gpt2Config& config) { return config.hidden > 0 ? config.hidden : 4.0 * config.width; }

}  // namespace

// Of the matrices and tables; biases and norms add next to nothing.
double count_parameters(const nn::Gpt2Config& config) {
  const double width = config.width;
  const double positions = config.positions == nn::Positions::none ? 0 : config.context;
  return width * (config.layers * (4 * width + 2 * hidden_size(config)) + config.vocabulary + positions);
}

void check_memory(const nn::Gpt2Config& config, double tokens) {
  // The weights, their gradients, two moments and the best weights; then what each layer keeps for backward.
  const double model = 5 * sizeof(float) * count_parameters(config);
  const double activations = sizeof(float) * tokens * config.layers * (8.0 * config.width + hidden_size(config));
  const double usable = usable_bytes();
  if (model + activations <= usable) return;
  fail(
      "this run needs at least {:.1f} GB of memory ({:.1f} for the model, {:.1f} for a batch), and {:.1f} GB is all "
      "there is; {}",
      (model + activations) / 1e9, model / 1e9, activations / 1e9, usable / 1e9,
      model > usable / 2 ? "lower --width or --layers" : "lower --batch or --context, or raise --accumulate");
}

}  // namespace heed::train::detail
