// Times the step that `heed train` runs (forward, backward, clipping and AdamW) on random tokens.
#pragma once

#include <heed/nn/models/gpt2.h>

namespace heed::bench {

struct Workload {
  std::string name;
  nn::Gpt2Config model;
  int64_t batch = 0;  // sequences, each as long as the model's context
};

// peers/torch_step.py has the same ones.
const std::vector<Workload>& workloads();
const Workload& find_workload(std::string_view name);

struct Measurement {
  int64_t parameters = 0;
  int64_t steps = 0;        // that were timed
  double step_seconds = 0;  // their median
  double step_flop = 0;     // in matrix products; causal attention counts half
};

// Warms up, then times steps for `seconds`, and five at least.
Measurement measure(const Workload& workload, double seconds, uint64_t seed = kDefaultSeed);

}  // namespace heed::bench
