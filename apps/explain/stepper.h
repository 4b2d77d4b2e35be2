// A position in a backward pass, which moves both ways:
//
//   Stepper stepper(example_subject("attention"));
//   stepper.run_to("softmax");
//   fmt::print("{}\n", stepper.current().passed[0]);
#pragma once

#include <heed/apps/explain/trace.h>

namespace heed::explain {

// The engine runs each step once, when it is first reached. Going back reads what the trace has kept.
class Stepper {
 public:
  explicit Stepper(Subject subject);

  const Trace& trace() const { return trace_; }
  // Steps count from 1. The position is the latest one taken, and 0 at the start.
  int64_t position() const { return position_; }
  int64_t last_step() const { return std::ssize(trace_.planned_steps()); }
  // The place in the trace of a step's operation.
  int64_t place_of(int64_t step) const;
  const Value& current() const { return trace_[place_of(position_)]; }

  // These give false, and stay, where there is no such step.
  bool next();
  bool back();
  bool over();  // to the first step after the current one's module
  bool over(std::string_view module);
  bool run_to(std::string_view name);  // to the next of find(name)
  void go_to(int64_t position);

  // The steps of an operation ("softmax"), those that enter a module ("attention", "layers.0"), or those that fit
  // several such words ("layers.0 softmax").
  std::vector<int64_t> find(std::string_view name) const;

  // d(loss)/d(value), as the steps up to this position have summed it. No tensor if none has reached the value.
  Tensor gradient(int64_t place) const;
  // The steps that add to that gradient, once for each use of the value. After the last, it is complete.
  const std::vector<int64_t>& sources(int64_t place) const { return sources_.at(place); }

 private:
  Trace trace_;
  std::vector<std::vector<int64_t>> sources_;
  int64_t position_ = 0;
};

}  // namespace heed::explain
