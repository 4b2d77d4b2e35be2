// A profile, summed up in three ways. All figures are for one mean step.
#pragma once

#include <heed/apps/bench/bench.h>

namespace heed::bench {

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
