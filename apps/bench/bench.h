// Times the step that `heed train` runs (forward, backward, clipping and AdamW) on random tokens.
#pragma once

#include <heed/autograd/random.h>

#include <string>
#include <vector>

namespace heed::bench {

enum class Family { gpt, masked_lm, t5, classifier };

struct Workload {
  std::string name;
  Family family;
  int64_t layers, heads, width, vocabulary;
  int64_t batch, length;  // sequences, and the tokens of each; a T5's source and its target each have that many
  double dropout;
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
