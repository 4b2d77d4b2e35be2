// Running a case of the table, and comparing two runs.
#pragma once

#include <heed/apps/gradcheck/cases.h>

namespace heed::gradcheck {

// All run in the mode, the precision and the kernels of the caller.

struct Outcome {
  Tensor output;
  NamedTensors gradients;  // zeros for an input that got none
};
Outcome run_case(const Case& c, DType dtype);
Tensor run_with_quantized_weights(const Case& c);  // forward only

// The composed formulas in f64 on the reference kernels: what every other way of running a case is held to.
Outcome run_oracle(const Case& c);

struct Difference {
  double error = 0;  // infinite if shapes differ, or a number is NaN
  std::string where = {};
};

// The largest |ours - theirs| / |theirs| of any tensor. Some gradients are zero but for rounding, so a hundredth of the
// length of all gradients together is added to |theirs| for each of them.
Difference difference(const Outcome& ours, const Outcome& theirs);

// Uses a kernel set until the end of the block.
class UseKernels : NoCopy {
 public:
  explicit UseKernels(std::string_view name);
  ~UseKernels();

 private:
  std::string outer_;
};

}  // namespace heed::gradcheck
