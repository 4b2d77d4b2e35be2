#include <heed/apps/train/run/checkpoint.h>
#include <heed/apps/train/run/run_files.h>
#include <heed/apps/train/run/run_layout.h>
#include <heed/apps/train/setting_table.h>
#include <heed/autograd/error.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

namespace heed::train {
namespace {

namespace fs = std::filesystem;

void remove_files_in(const fs::path& folder) {
  std::error_code ignored;
  const std::vector<fs::path> files(fs::directory_iterator(folder, ignored), {});
  for (const fs::path& file : files) fs::remove_all(file, ignored);
}

}  // namespace

RunFiles::RunFiles(fs::path path, IfUsed if_used) : path_(std::move(path)), if_used_(if_used) {
  if (path_.empty()) fail("--out: expected a folder's name, got nothing");
  std::error_code ignored;  // a path that cannot be examined cannot be made either, and begin() says why
  if (!fs::exists(path_, ignored)) return;
  claim();
  if (if_used_ == IfUsed::resume && fs::exists(home() / kCheckpoint)) {
    saved_ = std::make_unique<Checkpoint>(load_checkpoint(home() / kCheckpoint));
    saved_step_ = saved_->step;
    is_complete_ = saved_->finished && fs::exists(home() / kWeights) && !fs::exists(home() / kStaging);
  }
}

RunFiles::RunFiles(fs::path path, const Checkpoint& leaders)
    : path_(std::move(path)), if_used_(IfUsed::resume), saved_(std::make_unique<Checkpoint>(leaders)) {}

fs::path RunFiles::home() const { return is_beside_old_run_ ? path_ / kNewRun : path_; }

void RunFiles::claim() {
  if (!fs::is_directory(path_)) fail("{} is a file, and --out needs a folder; choose another", path_.string());
  lock_.emplace(path_);
  finish_switch(path_);
  is_beside_old_run_ = overwrites() ? fs::exists(path_ / kCheckpoint) || fs::exists(path_ / kWeights)
                                    : fs::exists(path_ / kNewRun / kCheckpoint);
  check_contents();
}

void RunFiles::check_contents() const {
  const std::string folder = path_.string();
  if (holds_run(path_)) {
    if (if_used_ == IfUsed::refuse) {
      fail(
          "{} already holds a run; add --resume to go on with it or --overwrite to replace it, or choose another --out",
          folder);
    }
    if (if_used_ == IfUsed::resume && !fs::exists(home() / kCheckpoint) && fs::exists(path_ / kWeights)) {
      fail("{} holds a model but no {}, so it cannot be resumed; train on with --from and another --out", folder,
           kCheckpoint);
    }
    return;
  }
  if (const auto name = foreign_file(path_, /*only_in_the_way=*/overwrites()))
    fail("{} holds files that are no run of heed's, such as {}; choose a new or empty folder for --out", folder, *name);
}

void RunFiles::migrate(const Record& identity, const Record& notes, bool is_split_anew) {
  saved_->identity = identity;
  saved_->notes = notes;
  is_split_anew_ = is_split_anew;
}

void RunFiles::reopen(const Settings& longer) {
  saved_->settings = longer;
  saved_->finished = is_complete_ = false;
  saved_->stale_validations = 0, saved_->seconds = 0;
}

Settings RunFiles::settings_for(const Settings& given) const {
  if (!saved_) return given;
  check_agreement(given, saved_->settings, fmt::format("cannot resume {}: it was started with", path_.string()),
                  "give the same flags, or start a new run from its weights with --from");
  return saved_->settings;
}

void RunFiles::begin() {
  const auto make_home = [&] {
    std::error_code error;
    fs::create_directories(home(), error);
    if (error) fail("cannot make the folder {}: {}; choose another --out", home().string(), error.message());
  };
  if (!lock_) {
    make_home();
    claim();
    if (if_used_ == IfUsed::resume && fs::exists(home() / kCheckpoint)) {
      fail("another run has written to {} since this one started; give the command again", path_.string());
    }
  }
  if (!saved_ || !is_beside_old_run_) remove_new_run(path_);
  if (!saved_) {
    make_home();
    remove_run(home());
  } else if (fs::exists(home() / kMetrics)) {
    // The steps after the checkpoint will be taken, and logged, again.
    metrics_bytes_ = std::min<int64_t>(saved_->metrics_bytes, fs::file_size(home() / kMetrics));
    fs::resize_file(home() / kMetrics, metrics_bytes_);
  }
  saved_.reset();
  open_log();
}

void RunFiles::open_log() { metrics_.open(home() / kMetrics, std::ios::app | std::ios::binary); }

int64_t RunFiles::log(const std::string& line) {
  metrics_ << line << '\n' << std::flush;
  if (!metrics_) fail("cannot write {}: {}", (home() / kMetrics).string(), std::strerror(errno));
  return metrics_bytes_ += std::ssize(line) + 1;
}

void RunFiles::save(const Checkpoint& checkpoint, const Task& task) {
  if (is_complete_) return;
  const fs::path folder = home(), staging = folder / kStaging;
  fs::create_directory(staging);
  remove_files_in(staging);
  try {
    flush_to_disk(folder / kMetrics);  // the checkpoint counts on its lines
    save_safetensors(staging / kCheckpoint, pack_checkpoint(checkpoint));
    fs::rename(staging / kCheckpoint, folder / kCheckpoint);
    saved_step_ = checkpoint.step;
    flush_to_disk(folder);

    const bool takes_best = model_is_the_best(checkpoint);
    const int64_t step = takes_best ? checkpoint.best_step : checkpoint.step;
    if (step != model_step_) {
      NamedTensors weights = task.objective().model().parameters();
      for (auto& [name, values] : weights)
        if (const Tensor trained = find_tensor(takes_best ? checkpoint.best_weights : checkpoint.weights, name))
          values = trained;
      task.save_model(weights, staging);
      move_files(staging, folder);
      model_step_ = step;
    }
  } catch (...) {
    remove_files_in(staging);
    throw;
  }
  fs::remove_all(staging);
}

void RunFiles::replace_old_run() {
  metrics_.close();  // some file systems rename no folder that has an open file
  is_beside_old_run_ = false;
  switch_to_new_run(path_);
  open_log();
}

void RunFiles::give_up() {
  metrics_.close();
  remove_new_run(path_);
  saved_step_ = -1;
}

RunFolder::RunFolder(std::filesystem::path path, IfUsed if_used)
    : files_(std::make_unique<RunFiles>(std::move(path), if_used)) {}

RunFolder::RunFolder(std::unique_ptr<RunFiles> files) : files_(std::move(files)) {}

RunFolder::~RunFolder() = default;

const std::filesystem::path& RunFolder::path() const { return files_->path(); }

bool RunFolder::resumes() const { return files_->saved() != nullptr; }

}  // namespace heed::train
