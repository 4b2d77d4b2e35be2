#include <heed/autograd/detail/op.h>
#include <heed/autograd/recompute.h>

namespace heed {

using namespace detail;

Tensor recomputed(std::function<Tensor(const std::vector<Tensor>&)> function, const std::vector<Tensor>& inputs) {
  if (!grad_enabled()) return function(inputs);
  Context context = Context::current();  // with the random state, before the function draws from it
  const Tensor output = unrecorded([&] { return function(inputs); });

  auto rule = [function = std::move(function), context = std::move(context),
               saved = transformed<Saved>(inputs, std::identity())](Dy dy, Gradients& d) {
    const UseContext as_then(context);
    std::vector<Tensor> leaves(saved.size());
    for (size_t i = 0; i < saved.size(); ++i) leaves[i] = d.wants(i) ? variable(saved[i]()) : saved[i]();
    if (const Tensor again = function(leaves); again.requires_grad()) backward(again, dy);
    for (size_t i = 0; i < saved.size(); ++i)
      if (d.wants(i)) d.set(i, leaves[i].grad() ? leaves[i].grad() : zeros(leaves[i].shape()));
    d.set(saved.size(), scalar(0));
  };
  // The last input stands for the function's variables, which need their gradients even if no other input does.
  std::vector<Tensor> all = inputs;
  all.push_back(variable(scalar(0)));
  return record_joint(kRecomputed, output, all, std::move(rule));
}

}  // namespace heed
