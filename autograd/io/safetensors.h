// The file format of Hugging Face checkpoints: a JSON header, then the tensors' bytes.
#pragma once

#include <heed/autograd/tensor.h>

#include <filesystem>
#include <functional>
#include <map>

namespace heed {

struct Safetensors {
  NamedTensors tensors;
  std::map<std::string, std::string> metadata = {};
};

// The file is mapped: a tensor is read from the disk when it is first used, and writing to one leaves the file as it
// is. While its tensors live, the file may be replaced or removed, but not overwritten in place. F16 is widened to f32.
// The tensors that `skip` names are left out, and may be of any type.
Safetensors load_safetensors(const std::filesystem::path& file,
                             const std::function<bool(const std::string& name)>& skip = {});

// The file is replaced in one step: after a crash or a full disk it holds the old contents or the new, whole.
void save_safetensors(const std::filesystem::path& file, const Safetensors& contents);

// A tensor whose values are made only when they are written, so that a file may be larger than memory.
struct PlannedTensor {
  std::string name;
  Shape shape;
  DType dtype;
  std::function<Tensor()> values;  // in any dtype
};
void save_planned_tensors(const std::filesystem::path& file, const std::vector<PlannedTensor>& tensors,
                          std::map<std::string, std::string> metadata = {});

// Gives `take` a tensor's bytes in `dtype`, in order, a few megabytes of whole rows at a time.
void for_each_piece(const Tensor& tensor, DType dtype, const std::function<void(std::string_view bytes)>& take);

}  // namespace heed
