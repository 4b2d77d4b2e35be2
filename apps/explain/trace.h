// One forward and one backward pass of the real engine, with every number kept. The formulas run as nn/ spells them
// (Mode::composed), in f32 or f64. The backward pass is taken a step at a time:
//
//   Trace trace(subject);
//   while (trace.advance()) fmt::print("{}\n", trace[trace.steps().back()].gradient);
#pragma once

#include <heed/apps/explain/subject.h>
#include <heed/autograd/backward.h>
#include <heed/autograd/record.h>

#include <map>
#include <set>

namespace heed::explain {

// What an axis of a value counts.
enum class Dimension {
  plain,       // channels of a vector, and whatever has no names
  batch,       // always one text
  heads,       // of attention
  tokens,      // Subject::tokens
  written,     // Subject::written
  questions,   // Subject::questions
  classes,     // the columns of the logits
  vocabulary,  // the rows of the embedding table
};

// A node of the graph.
struct Value {
  enum class Kind { parameter, constant, operation };

  Kind kind = Kind::constant;
  std::string name = {};  // a parameter's path, or an operation's name
  std::string module = {};
  std::string_view formula = {}, gradient_rule = {};
  Region region = {};                // the outermost that it ran in; nameless if there is none
  std::vector<int64_t> inputs = {};  // their places in the trace; a lookup's ids and a where's mask come last
  std::vector<Dimension> dimensions = {};

  Tensor value = {};
  // d(loss)/d(value): the sum of what the steps so far have passed to it. No tensor until one has.
  Tensor gradient = {};
  // What this operation's step passed to each input; no tensor for a constant. Empty until the step is taken.
  std::vector<Tensor> passed = {};
};

class Trace {
 public:
  // Clears the parameters' gradients, and runs the forward pass.
  explicit Trace(Subject subject);

  const Subject& subject() const { return subject_; }
  // The parameters first, in their order; then constants and operations as the forward pass met them.
  const std::vector<Value>& values() const { return values_; }
  const Value& operator[](int64_t place) const { return values_.at(place); }
  int64_t loss_place() const { return loss_place_; }
  double loss() const { return values_[loss_place_].value.item(); }

  // Runs one operation's gradient rule; false if none was left.
  bool advance();
  void finish();
  // The places of the operations whose steps have been taken, in that order.
  const std::vector<int64_t>& steps() const { return steps_; }
  // The same of the whole backward pass, taken or not.
  const std::vector<int64_t>& planned_steps() const { return planned_steps_; }

  // The operations of this name that ran in this module itself, in order; of any name if `op` is empty.
  std::vector<int64_t> find(std::string_view module, std::string_view op = {}) const;
  Edit edit_of(int64_t place, std::function<Tensor(const Tensor&)> apply) const;  // of an operation
  // The name of a position along an axis of this dimension, such as a token. Empty if it has none.
  std::string label(Dimension dimension, int64_t position) const;

  // (loss(x + h) - loss(x - h)) / 2h for one element x of a parameter or of an operation's output, in f64.
  double finite_difference(int64_t place, const std::vector<int64_t>& index, double h = 1e-5) const;

  // The parameters' gradients so far, zeros where there is none, under the checkpoint's names if the subject has one.
  NamedTensors checkpoint_gradients() const;

 private:
  Subject subject_;
  mutable std::optional<Subject> in_f64_;
  std::vector<Value> values_;
  std::map<int64_t, int64_t> places_;  // by the engine's id
  std::set<int64_t> edit_ids_;         // the engine's, of what edits have computed
  int64_t loss_place_ = 0;
  std::optional<BackwardSteps> cursor_;
  std::vector<int64_t> steps_, planned_steps_;
};

}  // namespace heed::explain
