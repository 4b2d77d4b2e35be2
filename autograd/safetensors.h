// The file format of Hugging Face checkpoints: a JSON header, then the tensors' bytes.
#pragma once

#include <heed/autograd/tensor.h>

#include <filesystem>
#include <map>

namespace heed {

struct Safetensors {
  NamedTensors tensors;
  std::map<std::string, std::string> metadata = {};
};

Safetensors load_safetensors(const std::filesystem::path& file);

// The file is replaced in one step: after a crash or a full disk it holds the old contents or the new, whole.
void save_safetensors(const std::filesystem::path& file, const Safetensors& contents);

}  // namespace heed
