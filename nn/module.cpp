#include <heed/autograd/detail/tensor_data.h>
#include <heed/autograd/error.h>
#include <heed/autograd/ops.h>
#include <heed/autograd/print.h>
#include <heed/nn/module.h>

#include <map>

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
  NamedTensors parameters = {};
  std::map<std::string, Init, std::less<>> inits = {};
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

DType Builder::dtype() const { return model_->dtype; }

Tensor Builder::parameter(std::string_view name, const Shape& shape, Init init) const {
  const std::string path = (*this / name).path_;
  if (model_->inits.contains(path))
    fail("two parameters are named {}; give each module its own place, as in at / \"name\"", path);
  Tensor values = model_->source ? model_->source(path, shape) : Tensor();
  if (values) check_stored_shape(path, shape, values);
  if (values && model_->stored == Stored::copied) values = clone(cast(values, dtype()));
  if (!values && init.std == 0) values = full(shape, init.mean, dtype());
  if (!values) values = normal(shape, RandomKey(model_->seed) / path, dtype()) * init.std + init.mean;
  model_->inits[path] = init;
  model_->parameters.push_back({path, variable(heed::detail::contiguous(values, dtype()))});
  return model_->parameters.back().tensor;
}

NamedTensors ModuleBase::parameters() const {
  const std::string prefix = path().empty() ? "" : path() + ".";
  NamedTensors within = at_.model_->parameters;
  std::erase_if(within, [&](const NamedTensor& parameter) { return !parameter.name.starts_with(prefix); });
  return within;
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

Init ModuleBase::init_of(std::string_view parameter) const {
  const auto found = at_.model_->inits.find(parameter);
  if (found == at_.model_->inits.end()) fail("the model has no parameter named {}", parameter);
  return found->second;
}

void ModuleBase::set_training(bool training) const { at_.model_->training = training; }

bool ModuleBase::training() const { return at_.model_->training; }

}  // namespace heed::nn
