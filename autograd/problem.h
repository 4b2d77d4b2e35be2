#pragma once

namespace heed {

// What a classifier answers with, and so what its logits mean.
enum class ProblemType {
  single,      // one label of several: their softmax
  multi,       // any number of labels: the sigmoid of each
  regression,  // a number: the one logit itself
};

}  // namespace heed
