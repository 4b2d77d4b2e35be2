// What `heed gradcheck` shows.
#pragma once

#include <heed/autograd/gradcheck.h>
#include <heed/nn/models/model.h>

namespace heed::gradcheck {

struct GradientReport {
  std::string name;
  int64_t elements = 0;  // that were checked
  GradientCheck worst = {.name = {}, .passed = true};
};

// One row for each operation or layer of the table, over all its small cases, fused and composed.
std::vector<GradientReport> check_operations(const GradientCheckOptions& options);

// One row for each parameter of a model in f64, by its loss on a few random tokens. Unless `options` says
// how many elements to check, a larger model gets fewer, since each costs two forward passes.
std::vector<GradientReport> check_model(const nn::Model& model, GradientCheckOptions options);

}  // namespace heed::gradcheck
