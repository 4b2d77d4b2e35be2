#include <heed/apps/train/run/folder_lock.h>
#include <heed/apps/train/run/run_layout.h>
#include <heed/autograd/error.h>

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <vector>

namespace heed::train {
namespace {

namespace fs = std::filesystem;

// The new run's folder gets this name, which is what commits the switch.
constexpr const char* kSwitching = ".switching";

// In the order of removal: what is left is at every moment still known for a run, and never opens as a model.
constexpr std::string_view kOwnFiles[] = {kWeights,
                                          "report.html",
                                          "report.html.partial",
                                          "config.json",
                                          "generation_config.json",
                                          "tokenizer.json",
                                          "tokenizer_config.json",
                                          "modules.json",
                                          "sentence_bert_config.json",
                                          "1_Pooling",
                                          kAdapterFolder,
                                          kCheckpoint,
                                          kStaging,
                                          kMetrics};

// File managers leave these in any folder that has been looked at, NFS for a removed file that is open, and a killed
// run its lock.
bool is_litter(const std::string& name) {
  return name == ".DS_Store" || name == "Thumbs.db" || name == "desktop.ini" || name.starts_with(".nfs") ||
         name == FolderLock::kName;
}

void move_file(const fs::path& file, const fs::path& to) {
  if (fs::is_directory(file)) {  // no rename replaces a folder that holds files
    fs::create_directory(to / file.filename());
    move_files(file, to / file.filename());
    return void(fs::remove(file));
  }
  flush_to_disk(file);
  fs::rename(file, to / file.filename());
}

}  // namespace

bool holds_run(const fs::path& folder) {
  if (fs::exists(folder / kCheckpoint) || fs::exists(folder / kNewRun / kCheckpoint)) return true;
  // Other trainers write a metrics.jsonl too.
  std::ifstream metrics(folder / kMetrics);
  if (!metrics) return false;
  constexpr std::string_view kStepZero = R"({"step": 0, "valid_loss": )", kStepOne = R"({"step": 1, "train_loss": )";
  std::string line;
  if (std::getline(metrics, line).good() && line.starts_with(kStepZero)) std::getline(metrics, line);
  if (!metrics.eof()) return line.starts_with(kStepOne) && line.find(R"("gradient_norm": )") != std::string::npos;

  // A full disk may have cut the line short, or left none.
  const auto may_open = [&](std::string_view opening) {
    return opening.starts_with(line) || line.starts_with(opening);
  };
  const auto is_later_file = [&](std::string_view name) {
    return name != kMetrics && name != kStaging && fs::exists(folder / name);
  };
  return (may_open(kStepZero) || may_open(kStepOne)) && std::ranges::none_of(kOwnFiles, is_later_file);
}

std::optional<std::string> foreign_file(const fs::path& folder, bool only_in_the_way) {
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    std::string name = entry.path().filename().string();
    if (only_in_the_way ? std::ranges::count(kOwnFiles, name) > 0 : !is_litter(name)) return name;
  }
  return {};
}

void flush_to_disk(const fs::path& path) {
  const int file = ::open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const bool flushed = file >= 0 && (::fsync(file) == 0 || errno == EINVAL);  // some file systems cannot
  const int reason = errno;
  if (file >= 0) ::close(file);
  if (!flushed) fail("cannot write {}: {}", path.string(), std::strerror(reason));
}

void move_files(const fs::path& from, const fs::path& to) {
  const std::vector<fs::path> files(fs::directory_iterator(from), {});
  for (const fs::path& file : files) {
    if (file.filename() != kWeights) move_file(file, to);
  }
  if (fs::exists(from / kWeights)) move_file(from / kWeights, to);
  flush_to_disk(to);
}

void remove_run(const fs::path& folder) {
  for (const std::string_view name : kOwnFiles) fs::remove_all(folder / name);
}

void remove_new_run(const fs::path& folder) {
  std::error_code ignored;                              // what stays is in nobody's way
  fs::remove(folder / kNewRun / kCheckpoint, ignored);  // first, so that half a run is never resumed
  fs::remove_all(folder / kNewRun, ignored);
}

void switch_to_new_run(const fs::path& folder) {
  fs::rename(folder / kNewRun, folder / kSwitching);
  finish_switch(folder);
}

bool is_switching(const fs::path& folder) {
  std::error_code ignored;
  return fs::exists(folder / kSwitching, ignored);
}

void finish_switch(const fs::path& folder) {
  if (!is_switching(folder)) return;
  const fs::path source = folder / kSwitching;
  flush_to_disk(folder);
  // The checkpoint moves first, so while it has not, every file outside is the old run's.
  if (fs::exists(source / kCheckpoint)) {
    remove_run(folder);
    flush_to_disk(folder);
    move_file(source / kCheckpoint, folder);
  }
  move_files(source, folder);
  fs::remove(source);
}

}  // namespace heed::train
