// A checkpoint names and lays out tensors as `transformers` does. One table for each family translates, both ways.
#pragma once

#include <heed/nn/layer_norm.h>

namespace heed::nn::detail {

// One tensor of a checkpoint: these parameters, one below the other, and then perhaps transposed.
struct StoredTensor {
  std::string name;
  std::vector<std::string> parameters;
  bool transposed = false;
};

struct ModuleLayout {
  bool bias = true;
  bool transposed = false;  // its weight
};

class TensorNames {
 public:
  void add(StoredTensor row) { rows_.push_back(std::move(row)); }
  // The weight and the bias of a module, or of several that are stored as one.
  void add_module(const std::string& name, const std::vector<std::string>& modules, ModuleLayout layout = {});
  void add_norm(const std::string& name, const std::string& module, NormKind kind);

  // A tensor that is saved with the parameters, and is none of them.
  void add_constant(NamedTensor constant) { constants_.push_back(std::move(constant)); }

  NamedTensors to_stored(const NamedTensors& parameters) const;

  // Gives one parameter from `stored`. A tensor that is missing or has another shape is an error that names it.
  Tensor from_stored(const NamedTensors& stored, const std::string& parameter, const Shape& shape) const;
  const StoredTensor& row_of(const std::string& parameter) const;
  bool knows(std::string_view stored_name) const;

 private:
  std::vector<StoredTensor> rows_;
  NamedTensors constants_;
};

}  // namespace heed::nn::detail
