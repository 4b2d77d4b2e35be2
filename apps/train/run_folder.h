// The folder that a run writes to:
//
//   resume.safetensors   the checkpoint; renaming it into place is what commits a save
//   model.safetensors    the best weights, derived from it; with config.json and the tokenizer, a Hugging Face model
//   metrics.jsonl        a line for each step and each validation
#pragma once

#include <heed/autograd/utility.h>

#include <filesystem>
#include <memory>

namespace heed::train {

class RunFiles;

// What to do with a folder that holds a run already. With `overwrite`, that run stays whole until the new one saves
// weights that beat those of its step 0, or finishes. One that diverges replaces nothing.
enum class IfUsed { refuse, resume, overwrite };

class RunFolder : NoCopy {
 public:
  // Fails if the folder is not free for this run. It locks the folder, but one that is missing stays missing.
  explicit RunFolder(std::filesystem::path path, IfUsed if_used = IfUsed::refuse);
  explicit RunFolder(std::unique_ptr<RunFiles> files);
  ~RunFolder();

  const std::filesystem::path& path() const;
  bool resumes() const;  // whether train() will go on with a saved run

  RunFiles& files() const { return *files_; }

 private:
  std::unique_ptr<RunFiles> files_;
};

}  // namespace heed::train
