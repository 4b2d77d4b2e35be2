// Walks the backward pass of one attention head both ways, and draws its graph:
//
//   build/example_stepping head.dot && dot -Tsvg -O head.dot
#include <heed/apps/explain/examples.h>
#include <heed/apps/explain/graphviz.h>
#include <heed/autograd/autograd.h>

using namespace heed;

int main(int argc, char** argv) {
  explain::Stepper stepper(explain::example_subject("attention"));

  stepper.run_to("softmax");
  const explain::Value& weights = stepper.current();
  fmt::print("step {}: {}\n", stepper.position(), weights.gradient_rule);
  fmt::print("y =\n{}\ndy =\n{}\ndx =\n{}\n", weights.value, weights.gradient, weights.passed[0]);
  if (argc > 1) replace_file(argv[1], explain::to_graphviz(stepper));

  // A gradient is as it was at the position: one step back, the scores have none yet.
  const int64_t scores = weights.inputs[0];
  stepper.back();
  fmt::print("step {}: the scores have {} gradient\n", stepper.position(), stepper.gradient(scores) ? "their" : "no");

  // The score of "chase" for "mice", nudged each way.
  stepper.next();
  fmt::print("backward {:.4f}, finite difference {:.4f}\n", stepper.gradient(scores).at({0, 0, 1, 2}),
             stepper.trace().finite_difference(scores, {0, 0, 1, 2}));
}
