#include <heed/autograd/error.h>
#include <heed/autograd/ops.h>
#include <heed/autograd/print.h>
#include <heed/nn/detail/tensor_names.h>

#include <algorithm>

namespace heed::nn::detail {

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

Tensor TensorNames::from_stored(const NamedTensors& stored, const std::string& parameter, const Shape& shape) const {
  const StoredTensor& row = row_of(parameter);
  Shape expected = shape;
  expected[0] *= std::ssize(row.parameters);
  if (row.transposed) std::swap(expected[0], expected[1]);
  const Tensor joined = find_tensor(stored, row.name);
  if (!joined) fail("the tensor {} is missing", row.name);
  if (joined.shape() != expected) {
    fail("the tensor {} has the shape {}, but config.json calls for {}", row.name, to_string(joined.shape()),
         to_string(expected));
  }
  if (joined.dtype() == DType::i32)
    fail("the tensor {} holds whole numbers, and heed implements no quantised weights", row.name);
  const auto part = std::find(row.parameters.begin(), row.parameters.end(), parameter);
  return split(row.transposed ? transpose(joined) : joined, std::ssize(row.parameters))[part - row.parameters.begin()];
}

const StoredTensor& TensorNames::row_of(const std::string& parameter) const {
  for (const StoredTensor& row : rows_) {
    if (std::find(row.parameters.begin(), row.parameters.end(), parameter) != row.parameters.end()) return row;
  }
  fail("the parameter {} has no name in a checkpoint", parameter);
}

bool TensorNames::knows(std::string_view stored_name) const {
  return std::any_of(rows_.begin(), rows_.end(), [&](const StoredTensor& row) { return row.name == stored_name; });
}

}  // namespace heed::nn::detail
