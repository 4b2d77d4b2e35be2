#include <heed/autograd/detail/checks.h>
#include <heed/autograd/detail/launch.h>
#include <heed/autograd/detail/node.h>
#include <heed/autograd/scopes.h>

#include <atomic>

namespace heed::detail {
namespace {

std::atomic<int64_t> next_id = 0;

// What a dying node leaves behind. Both parts can hold the last reference to other nodes.
struct Remains {
  std::vector<std::shared_ptr<Node>> inputs;
  Rule rule;
};
thread_local std::vector<Remains>* remains_to_destroy = nullptr;

}  // namespace

Node::Node(const Op& made_by, const Tensor& output)
    : id(next_id++), op(made_by), module(module_path()), shape(output.shape()), dtype(real_dtype(output.dtype())) {}

// Only the outermost destructor destroys anything, in a loop: by recursion, a long chain would overflow the stack.
Node::~Node() {
  if (inputs.empty()) return;
  std::vector<Remains> list;
  const bool outermost = remains_to_destroy == nullptr;
  if (outermost) remains_to_destroy = &list;
  remains_to_destroy->push_back({std::move(inputs), std::move(rule)});
  if (!outermost) return;
  while (!list.empty()) {
    const Remains last = std::move(list.back());
    list.pop_back();
  }
  remains_to_destroy = nullptr;
}

Tensor with_narrow_gradient(Tensor result) {
  const TensorData& data = TensorData::of(result);
  if (data.node && !data.node->is_variable && data.dtype == DType::bf16) data.node->dtype = DType::bf16;
  return result;
}

Gradients::Gradients(const Node& node, std::vector<Tensor> totals)
    : node_(node), totals_(std::move(totals)), parts_(node.inputs.size()) {}

void Gradients::set(size_t input, Tensor gradient) {
  if (!wants(input)) return;
  const Node& target = *node_.inputs[input];
  if (!gradient)
    fail("input {} needs a gradient, and the operation gives it none; detach() it if that is meant", input);
  if (!broadcasts_to(target.shape, gradient.shape())) {
    fail("input {} has the shape {}, but its rule gave {}", input, to_string(target.shape),
         to_string(gradient.shape()));
  }
  gradient = sum_to(std::move(gradient), target.shape);
  parts_[input] = gradient.dtype() == target.dtype ? gradient.detach() : copy_of(gradient, target.dtype);
}

Gradients::Sink Gradients::sink(size_t input) {
  if (totals_[input]) return {totals_[input], true};
  parts_[input] = uninitialized(node_.inputs[input]->shape, node_.inputs[input]->dtype);
  return {parts_[input], false};
}

}  // namespace heed::detail
