#include <heed/autograd/error.h>
#include <heed/autograd/ops.h>
#include <heed/autograd/print.h>
#include <heed/nn/detail/tensor_names.h>

#include <algorithm>

namespace heed::nn::detail {

Tensor StoredTensor::part(const Tensor& joined, const std::string& parameter, const Shape& shape) const {
  Shape expected = shape;
  expected[0] *= std::ssize(parameters);
  if (transposed) std::swap(expected[0], expected[1]);
  if (!joined) fail("the tensor {} is missing", name);
  if (joined.shape() != expected) {
    fail("the tensor {} has the shape {}, but config.json calls for {}", name, to_string(joined.shape()),
         to_string(expected));
  }
  if (joined.dtype() == DType::i32)
    fail("the tensor {} holds whole numbers, and heed implements no quantised weights", name);
  const auto place = std::find(parameters.begin(), parameters.end(), parameter);
  return split(transposed ? transpose(joined) : joined, std::ssize(parameters))[place - parameters.begin()];
}

void TensorNames::add(StoredTensor row) {
  for (const std::string& parameter : row.parameters) row_of_parameter_.emplace(parameter, rows_.size());
  stored_names_.insert(row.name);
  rows_.push_back(std::move(row));
}

void TensorNames::add_module(const std::string& name, const std::vector<std::string>& modules, ModuleLayout layout) {
  for (const std::string suffix : {".weight", ".bias"}) {
    if (suffix == ".bias" && !layout.bias) continue;
    StoredTensor row{name + suffix, modules, layout.transposed && suffix == ".weight"};
    for (std::string& parameter : row.parameters) parameter += suffix;
    add(std::move(row));
  }
}

void TensorNames::add_norm(const std::string& name, const std::string& module, NormKind kind) {
  if (kind != NormKind::none) add_module(name, {module}, {.bias = kind == NormKind::layer});
}

NamedTensors TensorNames::to_stored(const NamedTensors& parameters) const {
  const NoGrad no_grad;
  NamedTensors stored = constants_;
  for (const StoredTensor& row : rows_) {
    std::vector<Tensor> parts;
    for (const std::string& name : row.parameters) {
      parts.push_back(find_tensor(parameters, name));
      if (!parts.back()) fail("cannot make the checkpoint's {}: there is no tensor named {}", row.name, name);
    }
    const Tensor joined = parts.size() == 1 ? parts[0].detach() : concat(parts);
    stored.push_back({row.name, row.transposed ? transpose(joined) : joined});
  }
  return stored;
}

const StoredTensor& TensorNames::row_of(const std::string& parameter) const {
  const auto found = row_of_parameter_.find(parameter);
  if (found == row_of_parameter_.end()) fail("the parameter {} has no name in a checkpoint", parameter);
  return rows_[found->second];
}

}  // namespace heed::nn::detail
