#pragma once

#include <heed/autograd/backward.h>
#include <heed/autograd/detail/node.h>

#include <map>

namespace heed::detail {

// Walks a graph backward. It always takes the youngest node that has a gradient: every user of a node's output is
// younger than the node, so by then the gradient is complete.
class Cursor {
 public:
  Cursor(const Tensor& output, const Tensor& gradient);

  // Runs one rule, and describes it in `step` if that is not null. False if no rule was left.
  bool advance(BackwardStep* step);
  int64_t next_id() const { return waiting_.empty() ? -1 : waiting_.begin()->first; }

 private:
  struct Waiting {
    std::shared_ptr<Node> node;
    Tensor gradient;
  };

  std::vector<Tensor> run_rule(const Node& node, const Tensor& dy, bool in_place);
  Tensor& total_of(const std::shared_ptr<Node>& node);
  void add(const std::shared_ptr<Node>& node, Tensor part);

  std::map<int64_t, Waiting, std::greater<>> waiting_;  // by id
};

}  // namespace heed::detail
