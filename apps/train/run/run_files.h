#pragma once

#include <heed/apps/train/run/checkpoint.h>
#include <heed/apps/train/run/folder_lock.h>
#include <heed/apps/train/run_folder.h>
#include <heed/autograd/error.h>

#include <fstream>

namespace heed::train {

// The remedy names flags of `heed train`, so another command may want to give its own.
class WriteFailure : public Error {
 public:
  WriteFailure(const std::string& problem, std::string_view remedy)
      : Error(fmt::format("{}; once that is mended, {}", problem, remedy)), problem_size_(problem.size()) {}
  std::string problem() const { return {what(), problem_size_}; }

 private:
  size_t problem_size_;
};

// What is behind a RunFolder: its lock, and the reading and writing of its files.
class RunFiles : NoCopy {
 public:
  RunFiles(std::filesystem::path path, IfUsed if_used);
  RunFiles() = default;  // of a run that is only planned
  // Of a rank that follows: it holds the leader's checkpoint, and never looks at the disk.
  RunFiles(std::filesystem::path path, const Checkpoint& leaders);

  const std::filesystem::path& path() const { return path_; }

  // The checkpoint to resume from, until begin(); null if the run starts afresh.
  const Checkpoint* saved() const { return saved_.get(); }
  // Gives that checkpoint today's identity and notes.
  void migrate(const Record& identity, const Record& notes, bool is_split_anew);
  bool is_split_anew() const { return is_split_anew_; }
  void reopen(const Settings& longer);  // lets a finished run go on, with these settings
  // `given`, or the saved run's settings. Fails if `given` contradicts them.
  Settings settings_for(const Settings& given) const;

  // Whether path() still holds an earlier run. This one then has a folder of its own inside, which is home().
  bool is_beside_old_run() const { return is_beside_old_run_; }
  std::filesystem::path home() const;
  bool overwrites() const { return if_used_ == IfUsed::overwrite; }

  void begin();                          // makes the folder, and opens the log
  int64_t log(const std::string& line);  // returns the size of metrics.jsonl
  void save(const Checkpoint& checkpoint, const Task& task);
  int64_t saved_step() const { return saved_step_; }  // of the checkpoint on the disk; -1 if there is none

  // The two ends of being beside an old run.
  void replace_old_run();  // by what was saved last
  void give_up();          // removes all that this run wrote

 private:
  void claim();
  void check_contents() const;
  void open_log();

  std::filesystem::path path_;
  IfUsed if_used_ = IfUsed::refuse;
  std::optional<FolderLock> lock_;
  bool is_beside_old_run_ = false, is_split_anew_ = false;
  std::unique_ptr<Checkpoint> saved_;
  std::ofstream metrics_;
  int64_t metrics_bytes_ = 0;
  int64_t saved_step_ = -1;
  bool is_complete_ = false;  // a finished run was found, so nothing is left to save
  int64_t model_step_ = -1;   // of the weights in model.safetensors
};

}  // namespace heed::train
