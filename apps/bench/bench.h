// Times the step that `heed train` runs (forward, backward, clipping and AdamW) on random tokens, or reading a prompt,
// or greedy writing.
#pragma once

#include <heed/apps/train/ranks/ranks.h>
#include <heed/autograd/profile.h>
#include <heed/autograd/random.h>

#include <string>
#include <vector>

namespace heed::bench {

enum class Family { gpt, masked_lm, t5, classifier, writing, reading };

struct Workload {
  std::string name;
  Family family;
  int64_t layers, heads, width, vocabulary;
  // Sequences, and the tokens of each. A T5's source and its target each have that many. In writing, a step writes
  // that many after each prompt.
  int64_t batch, length;
  double dropout;
  int64_t key_heads = 0;  // makes it a Llama
  int64_t lora = 0;       // the rank of its adapters. Its frozen weights are bf16, as a published model's are

  bool trains() const { return family != Family::writing && family != Family::reading; }
};

// The scripts in peers/ have the same ones.
const std::vector<Workload>& workloads();
const Workload& find_workload(std::string_view name);

struct Timing {
  double seconds = 6;  // after the warm-up
  bool profile = false;
  uint64_t seed = kDefaultSeed;
  train::Ranks* ranks = nullptr;  // that share each batch of a training step
  std::string from = {};          // a model of the workload's shape, whose weights take the place of random ones
};

struct Measurement {
  int64_t parameters = 0;
  int64_t steps = 0;                         // that were timed
  double seconds = 0;                        // their sum
  double step_seconds = 0;                   // their median
  double step_flop = 0;                      // in matrix products; causal attention counts half
  std::vector<Profile::Entry> profile = {};  // of all timed steps
};

// Warms up, then times five steps at least.
Measurement measure(const Workload& workload, const Timing& timing);

// A profile, summed up in three ways. All figures are for one mean step.
struct Cost {
  std::string name;
  double seconds = 0, calls = 0, flop = 0;
};

// Each list has the dearest first.
struct Breakdown {
  double step_seconds = 0;
  double outside_seconds = 0;  // outside all kernels: the graph, allocation, the batch
  std::vector<Cost> kernels;
  std::vector<Cost> products;  // by shape
  std::vector<Cost> modules;   // by pass, with all layers as one: "layers.*.attention.query, backward"
};

Breakdown break_down(const Measurement& measured);

}  // namespace heed::bench
