#include <heed/apps/cli/model_folder.h>
#include <heed/apps/cli/output.h>
#include <heed/apps/train/stopwatch.h>

namespace heed::cli {

// A log gets a line as each file starts, and a terminal its progress too.
ModelFiles model_files(const std::string& model, bool with_weights) {
  const auto megabytes = [](int64_t bytes) { return fmt::format("{:.1f} MB", static_cast<double>(bytes) / 1e6); };
  std::string file;
  train::Stopwatch since_shown;
  const auto show = [&](const data::DownloadProgress& now) {
    if (std::exchange(file, std::string(now.file)) != now.file) {
      note("Downloading {}{}", file, now.total >= 100'000 ? fmt::format(" ({})", megabytes(now.total)) : "");
      since_shown = {};
    }
    if (since_shown.seconds() < 0.2 || !is_smart_terminal(stderr)) return;
    show_status(megabytes(now.bytes) + (now.total > 0 ? fmt::format(", {}%", 100 * now.bytes / now.total) : ""));
    since_shown = {};
  };
  const auto tell = [](const std::string& sentence) { note("{}", sentence); };
  ModelFiles files(model, {.weights = with_weights, .on_progress = show, .on_note = tell});
  erase_status();
  return files;
}

std::string model_folder(const std::string& model) {
  const ModelFiles files = model_files(model);
  return files.adapter.empty() ? files.folder : files.adapter;
}

}  // namespace heed::cli
