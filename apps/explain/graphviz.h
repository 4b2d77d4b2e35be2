// A graph in the DOT language, for `dot -Tsvg`. Arrows follow the forward pass, and each module is a cluster.
#pragma once

#include <heed/apps/explain/stepper.h>

namespace heed::explain {

// With the values, and the gradients so far. A tensor is shown by its shape and norm.
std::string to_graphviz(const Trace& trace);
// With the gradients at its position, and the current step marked.
std::string to_graphviz(const Stepper& stepper);

// Of any tensor, before backward() has freed its graph. A graph keeps shapes but no values; the variables that are
// in `names`, such as a model's parameters(), get their names and values from there.
std::string to_graphviz(const Tensor& output, const NamedTensors& names = {});

}  // namespace heed::explain
