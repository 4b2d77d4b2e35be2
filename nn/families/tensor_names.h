// model.safetensors names and lays out tensors as `transformers` does. This translates, both ways.
#pragma once

#include <heed/autograd/tensor.h>
#include <heed/nn/families/config_file.h>
#include <heed/nn/families/family.h>

#include <algorithm>

namespace heed::nn {

// Where a parameter lies: it is one of `parts` that are one below the other, and then perhaps transposed.
struct StoredPart {
  std::string name;
  int64_t part = 0, parts = 1;
  bool transposed = false;

  // The parameter, from the stored tensor. If that is missing or misshapen, the error names it.
  Tensor take(const Tensor& joined, const Shape& shape) const;
  Tensor join(const std::vector<Tensor>& all_parts) const;  // the other way
  Shape joined_shape(Shape of_part) const;
};

class TensorNames {
 public:
  explicit TensorNames(const Config& config);

  StoredPart find(const std::string& parameter) const;
  // Each stored tensor's name, with the parameters that make it up.
  std::vector<std::pair<StoredPart, NamedTensors>> group(const NamedTensors& parameters) const;
  NamedTensors to_stored(const NamedTensors& parameters) const;

  std::string tokens() const { return find(body_path_ + "tokens.weight").name; }
  // Files differ in whether the body's names have the family's prefix. This is the name as find() gives it.
  std::string usual_name(std::string stored) const;
  bool is_of_body(const std::string& usual) const;
  bool is_output_table(const std::string& usual) const {
    return !head_.empty() && usual == head_.back().stored + ".weight";
  }
  // A family stores all the matrices of its layers one way round.
  bool is_transposed(const std::string& usual) const {
    return is_of_body(usual) && std::ranges::any_of(body_, &StoredName::transposed);
  }

 private:
  std::string family_prefix_, prefix_, body_path_;
  StoredNames body_, head_;
  std::string token_bias_;
};

// The tensors of model.safetensors, or of its shards. Pickled and quantised weights are refused by name.
NamedTensors read_weights(const std::filesystem::path& folder, const ConfigFile& config);

}  // namespace heed::nn
