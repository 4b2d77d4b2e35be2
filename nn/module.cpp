#include <heed/autograd/detail/narrow.h>
#include <heed/autograd/error.h>
#include <heed/autograd/ops.h>
#include <heed/autograd/print.h>
#include <heed/nn/module.h>

#include <set>

namespace heed::nn {

static void check_stored_shape(std::string_view parameter, const Shape& shape, const Tensor& values) {
  if (values.shape() == shape) return;
  fail("the parameter {} has the shape {}, but its stored values have {}", parameter, to_string(shape),
       to_string(values.shape()));
}

struct Builder::Model {
  uint64_t seed;
  DType dtype;
  Source source;
  Stored stored;
  std::vector<Parameter> parameters = {};
  std::set<std::string> names = {};
  bool training = true;
};

Builder::Builder(uint64_t seed, DType dtype, Source source, Stored stored)
    : model_(std::make_shared<Model>(Model{seed, dtype, std::move(source), stored})) {}

Builder Builder::operator/(std::string_view name) const {
  Builder within = *this;
  within.path_ += path_.empty() ? "" : ".";
  within.path_ += name;
  return within;
}

Builder Builder::operator/(int64_t index) const { return *this / std::to_string(index); }

Builder Builder::head() const {
  Builder same = *this;
  same.in_head_ = true;
  return same;
}

Builder Builder::with_lora(const LoraOptions& lora) const {
  Builder same = *this;
  same.lora_ = lora;
  return same;
}

DType Builder::dtype() const { return model_->dtype; }

Tensor Builder::parameter(std::string_view name, const Shape& shape, Init init, std::optional<Role> role) const {
  const std::string path = (*this / name).path_;
  if (!model_->names.insert(path).second)
    fail("two parameters are named {}; give each module its own place, as in at / \"name\"", path);
  Tensor values = model_->source ? model_->source(path, shape) : Tensor();
  const bool is_fresh = !values, trains = lora_.rank == 0;
  if (values) check_stored_shape(path, shape, values);
  if (values) values = heed::detail::stored_form(values);
  if (values && model_->stored == Stored::copied && trains) values = clone(cast(values, dtype()));
  if (values && values.dtype() == DType::bf16 && dtype() == DType::f32) values = heed::detail::widened_later(values);
  if (!values && init.std == 0) values = full(shape, init.mean, dtype());
  if (!values) values = normal(shape, RandomKey(model_->seed) / path, dtype()) * init.std + init.mean;
  values = heed::detail::contiguous(values, dtype());
  if (trains) values = variable(values);
  const Role by_shape = shape.size() > 1 ? Role::matrix : Role::vector;
  model_->parameters.push_back({path, values, init, role.value_or(by_shape), in_head_, is_fresh, trains});
  return values;
}

static bool is_within(const Parameter& parameter, const std::string& module) {
  return module.empty() || parameter.name.starts_with(module + ".");
}

std::vector<Parameter> ModuleBase::describe_parameters() const {
  std::vector<Parameter> within = at_.model_->parameters;
  std::erase_if(within, [&](const Parameter& parameter) { return !is_within(parameter, path()); });
  return within;
}

NamedTensors ModuleBase::parameters() const {
  return transformed(describe_parameters(), [](const Parameter& one) { return NamedTensor{one.name, one.tensor}; });
}

NamedTensors ModuleBase::trained_parameters() const {
  NamedTensors trained;
  for (const Parameter& parameter : describe_parameters())
    if (parameter.trains) trained.push_back({parameter.name, parameter.tensor});
  return trained;
}

void ModuleBase::freeze(const std::function<bool(const Parameter&)>& which) const {
  for (Parameter& parameter : at_.model_->parameters) {
    if (!is_within(parameter, path()) || !which(parameter)) continue;
    parameter.trains = false;
    heed::detail::TensorData::of(parameter.tensor).node = nullptr;  // a constant, to the layers that hold it too
  }
}

int64_t ModuleBase::parameter_count() const {
  int64_t count = 0;
  for (const NamedTensor& parameter : parameters()) count += parameter.tensor.size();
  return count;
}

void ModuleBase::load_parameters(const NamedTensors& stored) const {
  const NamedTensors own = parameters();
  for (const auto& [name, parameter] : own) {
    const Tensor values = find_tensor(stored, name);
    if (!values) fail("the stored tensors lack the parameter {}", name);
    check_stored_shape(name, parameter.shape(), values);
  }
  for (const NamedTensor& values : stored) {
    if (!find_tensor(own, values.name)) fail("the stored tensor {} has no place in the model", values.name);
  }
  for (const auto& [name, parameter] : own) parameter.assign(find_tensor(stored, name));
}

void ModuleBase::set_training(bool training) const { at_.model_->training = training; }

bool ModuleBase::training() const { return at_.model_->training; }

}  // namespace heed::nn
