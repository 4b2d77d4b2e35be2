#include <heed/autograd/detail/checks.h>
#include <heed/autograd/detail/thread_state.h>

#include <algorithm>
#include <cmath>

namespace heed {
namespace {

using detail::thread_state;

template <typename Function>
void add_hook(std::vector<const Function*>*& hooks, const Function& hook) {
  if (!hooks) hooks = new std::vector<const Function*>;
  hooks->push_back(&hook);
}

template <typename Function>
void remove_hook(std::vector<const Function*>*& hooks, const Function& hook) {
  if (hooks && std::erase(*hooks, &hook) > 0 && hooks->empty()) delete std::exchange(hooks, nullptr);
}

bool is_sound(const Tensor& tensor, bool allow_minus_infinity) {
  const std::vector<double> values = tensor.to_vector<double>();
  return std::all_of(values.begin(), values.end(),
                     [&](double x) { return std::isfinite(x) || (allow_minus_infinity && x < 0); });
}

}  // namespace

ForwardHook::ForwardHook(Function function) : function_(std::move(function)) {
  add_hook(thread_state.forward_hooks, function_);
}

ForwardHook::~ForwardHook() { remove_hook(thread_state.forward_hooks, function_); }

BackwardHook::BackwardHook(Function function) : function_(std::move(function)) {
  add_hook(thread_state.backward_hooks, function_);
}

BackwardHook::~BackwardHook() { remove_hook(thread_state.backward_hooks, function_); }

Tensor detail::run_forward_hooks(const Op& op, Tensor output, std::span<const Tensor> inputs) {
  if (thread_state.unobserved || !thread_state.forward_hooks) return output;
  const Unobserved unobserved;
  const int64_t id = id_of(output);
  for (const auto* hook : std::vector(*thread_state.forward_hooks)) {  // a copy: a hook may add or remove others
    const Tensor replacement =
        (*hook)({id, op.name, op.formula, op.gradient_rule, module_path(), output, inputs, thread_state.region});
    expect_shape(op.name, "a forward hook's value", replacement, output.shape());
    output = replacement;
  }
  return output;
}

void detail::run_backward_hooks(const BackwardStep& step) {
  if (!has_backward_hooks()) return;
  const Unobserved unobserved;
  for (const auto* hook : std::vector(*thread_state.backward_hooks)) (*hook)(step);
}

Recording::Recording()
    : forward_([this](const ForwardStep& ran) {
        if (ran.id >= 0)
          entries_.push_back(
              {ran.value.detach(), {ran.id, ran.op, ran.formula, ran.gradient_rule, std::string(ran.module), {}, {}}});
        return ran.value;
      }),
      backward_([this](const BackwardStep& step) {
        if (const Entry* entry = find(step.id)) entries_[entry - entries_.data()].step = step;
      }) {}

const Recording::Entry* Recording::find(int64_t id) const {
  const auto entry =
      std::partition_point(entries_.begin(), entries_.end(), [&](const Entry& e) { return e.step.id < id; });
  return entry != entries_.end() && entry->step.id == id ? &*entry : nullptr;
}

std::string find_first_non_finite(const std::function<void()>& pass) {
  std::string first;
  const auto inspect = [&](const Tensor& tensor, bool masked, bool is_gradient, std::string_view op,
                           std::string_view module) {
    if (!first.empty() || !tensor || is_sound(tensor, masked)) return;
    const InModule in_module(module);
    first = is_gradient ? tr("the gradient of {}", detail::place_of(op)) : tr("the output of {}", detail::place_of(op));
  };
  const ForwardHook forward([&](const ForwardStep& step) {
    const bool masked = step.op == "masked_fill" || step.op == "where" || step.op == "log_softmax";
    inspect(step.value, masked, /*is_gradient=*/false, step.op, step.module);
    return step.value;
  });
  const BackwardHook backward([&](const BackwardStep& step) {
    for (const auto& input : step.inputs) inspect(input.gradient, false, /*is_gradient=*/true, step.op, step.module);
  });
  pass();
  return first;
}

}  // namespace heed
