// A checkpoint names and lays out tensors as `transformers` does. One table for each family translates, both ways.
#pragma once

#include <heed/nn/layer_norm.h>

#include <map>
#include <set>

namespace heed::nn::detail {

// One tensor of a checkpoint: these parameters, one below the other, and then perhaps transposed.
struct StoredTensor {
  std::string name;
  std::vector<std::string> parameters;
  bool transposed = false;

  // Gives one parameter from the stored values. If there are none, or in another shape, the error names the tensor.
  Tensor part(const Tensor& joined, const std::string& parameter, const Shape& shape) const;
};

struct ModuleLayout {
  bool bias = true;
  bool transposed = false;  // its weight
};

class TensorNames {
 public:
  void add(StoredTensor row);
  // The weight and the bias of a module, or of several that are stored as one.
  void add_module(const std::string& name, const std::vector<std::string>& modules, ModuleLayout layout = {});
  void add_norm(const std::string& name, const std::string& module, NormKind kind);

  // A tensor that is saved with the parameters, and is none of them.
  void add_constant(NamedTensor constant) { constants_.push_back(std::move(constant)); }

  NamedTensors to_stored(const NamedTensors& parameters) const;

  const StoredTensor& row_of(const std::string& parameter) const;
  bool knows(const std::string& stored_name) const { return stored_names_.contains(stored_name); }

 private:
  std::vector<StoredTensor> rows_;
  std::map<std::string, size_t> row_of_parameter_;
  std::set<std::string> stored_names_;
  NamedTensors constants_;
};

}  // namespace heed::nn::detail
