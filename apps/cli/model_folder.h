// The argument MODEL.
#pragma once

#include <heed/apps/cli/command.h>
#include <heed/apps/pipeline/model_files.h>
#include <heed/apps/pipeline/pipeline.h>

namespace heed::cli {

inline constexpr const char* kModelHelp = "A model's folder, such as the --out of `train`, or a Hugging Face name";

// As ModelFiles, find_model() and open(), but they show a download.
ModelFiles model_files(const std::string& model, bool with_weights = true);
std::string model_folder(const std::string& model);
inline Pipeline open_model(const std::string& model, std::optional<nn::HeadKind> head = {}) {
  return heed::open(model_files(model), head);
}

}  // namespace heed::cli
