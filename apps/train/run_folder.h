// The folder that a run writes to:
//
//   resume.safetensors   the checkpoint; renaming it into place is what commits a save
//   model.safetensors    the best weights, derived from it; with config.json and the tokenizer, a Hugging Face model
//   metrics.jsonl        a line for each step and each validation
#pragma once

#include <heed/apps/train/settings.h>
#include <heed/apps/train/task.h>

#include <fstream>

namespace heed::train {

namespace detail {
struct Checkpoint;
}

// What to do with a folder that holds a run already.
enum class IfUsed { refuse, resume, overwrite };

class RunFolder {
 public:
  // Fails if the folder is not free for this run. It changes nothing: a folder that is missing stays missing.
  explicit RunFolder(std::filesystem::path path, IfUsed if_used = IfUsed::refuse);
  RunFolder(const RunFolder&) = delete;
  RunFolder& operator=(const RunFolder&) = delete;
  ~RunFolder();

  const std::filesystem::path& path() const { return path_; }

  bool resumes() const { return saved_ != nullptr; }  // whether train() will go on with a saved run

  // The rest is for heed's own loop, and may change.

  // Of a rank that follows: it holds the leader's checkpoint, and never looks at the disk.
  RunFolder(std::filesystem::path path, const detail::Checkpoint& leaders);

  // The checkpoint to resume from, until begin(); null if the run starts afresh.
  const detail::Checkpoint* saved() const { return saved_.get(); }
  // `given`, or the saved run's settings. Fails if `given` contradicts them.
  Settings settings_for(const Settings& given) const;

  void begin();                          // makes the folder, and clears away what the run replaces
  int64_t log(const std::string& line);  // returns the size of metrics.jsonl
  void save(const detail::Checkpoint& checkpoint, const Task& task);
  int64_t saved_step() const { return saved_step_; }  // of the checkpoint on the disk; -1 if there is none

 private:
  void claim();
  void check_contents() const;
  void move_in(const std::filesystem::path& file) const;

  std::filesystem::path path_;
  IfUsed if_used_;
  int lock_ = -1;  // the folder itself, held open; the system lets go of it however the process ends
  std::unique_ptr<detail::Checkpoint> saved_;
  std::ofstream metrics_;
  int64_t metrics_bytes_ = 0;
  int64_t saved_step_ = -1;
  bool is_complete_ = false;  // a finished run was found, so nothing is left to save
  int64_t model_step_ = -1;   // of the weights in model.safetensors
};

}  // namespace heed::train
