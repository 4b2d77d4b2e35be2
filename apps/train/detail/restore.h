// From a checkpoint back to a model and its optimizer.
#pragma once

#include <heed/apps/train/detail/checkpoint.h>
#include <heed/apps/train/step.h>

namespace heed::train::detail {

StepOptions step_options(const Settings& settings, Ranks* ranks);

// The task's own, and the precision in force.
Record identity_of(const Task& task);

// Each difference, as in "its training text was ..., and this one is ..."; empty if there is none.
std::string describe_differences(const Record& saved, const Record& ours);

// Fails if `from` lacks one of the tensors, or has it in another shape.
void copy_values(const NamedTensors& from, const NamedTensors& to);

}  // namespace heed::train::detail
