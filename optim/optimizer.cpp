#include <heed/autograd/error.h>
#include <heed/autograd/ops.h>
#include <heed/autograd/print.h>
#include <heed/autograd/scopes.h>
#include <heed/optim/optimizer.h>

#include <cmath>
#include <set>

namespace heed::optim {

ParameterGroups decay_matrices(const NamedTensors& parameters, double weight_decay) {
  ParameterGroup matrices{{}, weight_decay}, others{{}, 0};
  for (const NamedTensor& parameter : parameters)
    (parameter.tensor.rank() >= 2 ? matrices : others).parameters.push_back(parameter);
  return {matrices, others};
}

Optimizer::Optimizer(const ParameterGroups& groups, double rate, std::vector<std::string> moment_names)
    : moment_names_(std::move(moment_names)) {
  set_rate(rate);
  std::set<std::string> names;
  for (const ParameterGroup& group : groups) {
    if (!(group.weight_decay >= 0)) fail("expected a weight decay of 0 or more, got {}", group.weight_decay);
    for (const auto& [name, weight] : group.parameters) {
      if (!weight.requires_grad())
        fail("the optimizer was given {}, which is a constant; make it with variable()", name);
      if (!names.insert(name).second) fail("the optimizer was given two parameters named \"{}\"", name);
      std::vector<Tensor> moments(moment_names_.size());
      for (Tensor& moment : moments)
        moment = zeros(weight.shape(), weight.dtype() == DType::f64 ? DType::f64 : DType::f32);
      slots_.push_back({{name, weight}, group.weight_decay, group.rate_scale, moments, 0});
    }
  }
}

void Optimizer::set_rate(double rate) {
  if (!(rate >= 0) || std::isinf(rate)) fail("expected a learning rate of 0 or more, got {}", rate);
  rate_ = rate;
}

void Optimizer::step(double gradient_scale) {
  const NoGrad no_grad;
  std::vector<Update> updates;
  for (Slot& slot : slots_) {
    const auto& [name, weight] = slot.parameter;
    if (!weight.grad()) continue;
    ++slot.steps;
    updates.push_back({name, weight, weight.grad(), slot.moments, slot.steps, rate_ * slot.rate_scale,
                       slot.weight_decay, gradient_scale});
  }
  apply_all(updates);
}

void Optimizer::apply_all(std::span<const Update> updates) const {
  for (const Update& update : updates) apply(update);
}

void Optimizer::keep_first_moment_only(std::string_view parameter) {
  for (Slot& slot : slots_) {
    if (slot.parameter.name == parameter) return slot.moments.resize(1);
  }
  fail("{} is in none of the optimizer's groups; add it to one", parameter);
}

void Optimizer::zero_grad() const {
  for (const Slot& slot : slots_) slot.parameter.tensor.zero_grad();
}

NamedTensors Optimizer::state() const {
  NamedTensors state;
  for (const Slot& slot : slots_) {
    for (size_t i = 0; i < slot.moments.size(); ++i)
      state.push_back({slot.parameter.name + "." + moment_names_[i], slot.moments[i]});
    state.push_back({slot.parameter.name + ".steps", scalar(static_cast<double>(slot.steps), DType::f64)});
  }
  return state;
}

void Optimizer::load_state(const NamedTensors& state) {
  const NamedTensors own = this->state();
  for (const auto& [name, tensor] : own) {
    const Tensor stored = find_tensor(state, name);
    if (!stored) fail("the optimizer's state lacks {}", name);
    if (stored.shape() != tensor.shape()) {
      fail("the optimizer's {} has the shape {}; expected {}", name, to_string(stored.shape()),
           to_string(tensor.shape()));
    }
  }
  for (const auto& [name, tensor] : own) tensor.assign(find_tensor(state, name));
  for (Slot& slot : slots_) slot.steps = std::llround(find_tensor(state, slot.parameter.name + ".steps").item());
}

}  // namespace heed::optim
