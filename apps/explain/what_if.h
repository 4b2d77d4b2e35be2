// What follows from a change to a pass, beside what its gradients foretold. The debugger and the lab share it.
#pragma once

#include <heed/apps/explain/trace.h>

namespace heed::explain {

struct Change {
  enum class Kind {
    number,   // `numbers` take the place of a value's elements, from the `at`-th on
    head,     // the weights of head `at` become 0; `place` is that of an attention's softmax
    mask,     // every query may see every key
    descent,  // w -= rate * g, for every parameter
  };

  Kind kind = Kind::number;
  int64_t place = 0, at = 0;
  std::vector<double> numbers = {};
  std::optional<double> rate = {};  // by default, one that should lower the loss by a tenth

  bool operator==(const Change&) const = default;
};

struct Forecast {
  Subject subject;    // with the change made
  double loss = 0;    // before it
  double change = 0;  // of the loss: the sum of gradient * move, over the numbers that moved
  double rate = 0;    // of a descent
};

// Parameters are changed in place, and get their values back when this ends.
class WhatIf : NoCopy {
 public:
  WhatIf() = default;
  ~WhatIf() { undo(); }

  // `trace` must have finished, and is out of date afterwards. A change that is refused changes nothing.
  Forecast make(const Trace& trace, const Change& change);
  void keep(const NamedTensors& parameters);  // that something else is about to change
  void undo();

 private:
  std::map<std::string, std::pair<Tensor, Tensor>> kept_;  // each parameter, and a copy of what it was
};

bool is_attention_weights(const Value& value);  // [1, heads, queries, keys]

// A round learning rate that should lower the loss by up to a tenth, where a rate of 1 would lower it by `slope`.
double fitting_rate(double loss, double slope, double most);

}  // namespace heed::explain
