#include <heed/apps/train/detail/run_files.h>
#include <heed/apps/train/detail/setting_table.h>
#include <heed/autograd/error.h>

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

namespace heed::train::detail {
namespace {

namespace fs = std::filesystem;

constexpr const char* kCheckpoint = "resume.safetensors";
constexpr const char* kMetrics = "metrics.jsonl";
constexpr const char* kWeights = "model.safetensors";
// Files are written here, and moved up once they are whole. While it exists, the model may lag behind the checkpoint.
constexpr const char* kStaging = ".saving";

// In the order of removal: at every moment, what is left is still known for a run.
constexpr const char* kOwnFiles[] = {
    "report.html", kWeights, "config.json", "generation_config.json", "tokenizer.json", "tokenizer_config.json",
    kCheckpoint,   kStaging, kMetrics};

bool holds_run(const fs::path& folder) {
  if (fs::exists(folder / kCheckpoint)) return true;
  // Other trainers write a metrics.jsonl too.
  std::ifstream metrics(folder / kMetrics);
  std::string line;
  if (!metrics) return false;
  constexpr std::string_view kOpening = R"({"step": 1, "train_loss": )";
  if (std::getline(metrics, line).eof()) {  // a full disk may have cut the first line short, or left none
    const auto is_later_file = [&](std::string_view name) {
      return name != kMetrics && name != kStaging && fs::exists(folder / name);
    };
    return (kOpening.starts_with(line) || line.starts_with(kOpening)) && std::ranges::none_of(kOwnFiles, is_later_file);
  }
  return line.starts_with(kOpening) && line.find(R"("gradient_norm": )") != std::string::npos;
}

// File managers leave these in any folder that has been looked at.
bool is_litter(const fs::path& name) { return name == ".DS_Store" || name == "Thumbs.db" || name == "desktop.ini"; }

void remove_files_in(const fs::path& folder) {
  std::error_code ignored;
  const std::vector<fs::path> files(fs::directory_iterator(folder, ignored), {});
  for (const fs::path& file : files) fs::remove_all(file, ignored);
}

void flush_to_disk(const fs::path& path) {
  const int file = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const bool flushed = file >= 0 && (::fsync(file) == 0 || errno == EINVAL);  // some file systems cannot
  const int reason = errno;
  if (file >= 0) ::close(file);
  if (!flushed) fail("cannot write {}: {}", path.string(), std::strerror(reason));
}

}  // namespace

RunFiles::RunFiles(fs::path path, IfUsed if_used) : path_(std::move(path)), if_used_(if_used) {
  if (path_.empty()) fail("--out: expected a folder's name, got nothing");
  std::error_code ignored;  // a path that cannot be examined cannot be made either, and begin() says why
  if (!fs::exists(path_, ignored)) return;
  try {
    claim();
    if (if_used_ == IfUsed::resume && fs::exists(path_ / kCheckpoint)) {
      saved_ = std::make_unique<Checkpoint>(load_checkpoint(path_ / kCheckpoint));
      saved_step_ = saved_->step;
      is_complete_ = saved_->finished && fs::exists(path_ / kWeights) && !fs::exists(path_ / kStaging);
    }
  } catch (...) {
    if (lock_ >= 0) ::close(lock_);
    throw;
  }
}

RunFiles::RunFiles(fs::path path, const Checkpoint& leaders)
    : path_(std::move(path)), if_used_(IfUsed::resume), saved_(std::make_unique<Checkpoint>(leaders)) {}

RunFiles::~RunFiles() {
  if (lock_ >= 0) ::close(lock_);
}

void RunFiles::claim() {
  if (!fs::is_directory(path_)) fail("{} is a file, and --out needs a folder; choose another", path_.string());
  lock_ = ::open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (lock_ < 0 || ::access(path_.c_str(), W_OK) != 0) {
    fail("cannot write in {}: {}; choose another --out", path_.string(), std::strerror(errno));
  }
  if (::flock(lock_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    fail("{} is in use by a run that is still going; wait for it, or choose another --out", path_.string());
  }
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
    if (if_used_ == IfUsed::resume && !fs::exists(path_ / kCheckpoint) && fs::exists(path_ / kWeights)) {
      fail("{} holds a model but no {}, so it cannot be resumed; train on with --from and another --out", folder,
           kCheckpoint);
    }
    return;
  }
  for (const fs::directory_entry& entry : fs::directory_iterator(path_)) {
    const fs::path name = entry.path().filename();
    const bool in_the_way = std::find(std::begin(kOwnFiles), std::end(kOwnFiles), name) != std::end(kOwnFiles);
    if (in_the_way || (if_used_ != IfUsed::overwrite && !is_litter(name))) {
      fail("{} holds files that are no run of heed's, such as {}; choose a new or empty folder for --out", folder,
           name.string());
    }
  }
}

Settings RunFiles::settings_for(const Settings& given) const {
  if (!saved_) return given;
  check_agreement(given, saved_->settings, fmt::format("cannot resume {}: it was started with", path_.string()),
                  "give the same flags, or start a new run from its weights with --from");
  return saved_->settings;
}

void RunFiles::begin() {
  if (lock_ < 0) {
    std::error_code error;
    fs::create_directories(path_, error);
    if (error) fail("cannot make the folder {}: {}; choose another --out", path_.string(), error.message());
    claim();
    if (if_used_ == IfUsed::resume && fs::exists(path_ / kCheckpoint)) {
      fail("another run has written to {} since this one started; give the command again", path_.string());
    }
  }
  if (!saved_) {
    for (const char* name : kOwnFiles) fs::remove_all(path_ / name);
  } else if (fs::exists(path_ / kMetrics)) {
    // The steps after the checkpoint will be taken, and logged, again.
    metrics_bytes_ = std::min<int64_t>(saved_->metrics_bytes, fs::file_size(path_ / kMetrics));
    fs::resize_file(path_ / kMetrics, metrics_bytes_);
  }
  saved_.reset();
  metrics_.open(path_ / kMetrics, std::ios::app | std::ios::binary);
}

int64_t RunFiles::log(const std::string& line) {
  metrics_ << line << '\n' << std::flush;
  if (!metrics_) fail("cannot write {}: {}", (path_ / kMetrics).string(), std::strerror(errno));
  return metrics_bytes_ += std::ssize(line) + 1;
}

void RunFiles::save(const Checkpoint& checkpoint, const Task& task) {
  if (is_complete_) return;
  const fs::path staging = path_ / kStaging;
  fs::create_directory(staging);
  remove_files_in(staging);
  try {
    flush_to_disk(path_ / kMetrics);  // the checkpoint counts on its lines
    save_safetensors(staging / kCheckpoint, pack_checkpoint(checkpoint));
    fs::rename(staging / kCheckpoint, path_ / kCheckpoint);
    saved_step_ = checkpoint.step;
    flush_to_disk(path_);

    const bool has_best = !checkpoint.best_weights.empty();
    const int64_t step = has_best ? checkpoint.best_step : checkpoint.step;
    if (step != model_step_) {
      task.save_model(has_best ? checkpoint.best_weights : checkpoint.weights, staging);
      // The weights go last, so a folder that has them has the rest.
      const std::vector<fs::path> files(fs::directory_iterator(staging), {});
      for (const fs::path& file : files) {
        if (file.filename() != kWeights) move_in(file);
      }
      if (fs::exists(staging / kWeights)) move_in(staging / kWeights);
      flush_to_disk(path_);
      model_step_ = step;
    }
  } catch (...) {
    remove_files_in(staging);
    throw;
  }
  fs::remove_all(staging);
}

void RunFiles::move_in(const fs::path& file) const {
  flush_to_disk(file);
  fs::rename(file, path_ / file.filename());
}

}  // namespace heed::train::detail
