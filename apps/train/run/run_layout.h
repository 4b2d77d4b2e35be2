// Which files make a run, and the order in which they come and go, so that a kill never leaves a wrong model.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace heed::train {

inline constexpr const char* kCheckpoint = "resume.safetensors";
inline constexpr const char* kMetrics = "metrics.jsonl";
inline constexpr const char* kWeights = "model.safetensors";
inline constexpr const char* kAdapterFolder = "adapter";
// Files are written here, and moved up once they are whole. While it exists, the model may lag behind the checkpoint.
inline constexpr const char* kStaging = ".saving";
// The folder of a run that is to replace the one around it.
inline constexpr const char* kNewRun = ".new-run";

bool holds_run(const std::filesystem::path& folder);
// Of a folder that holds no run: a file that a run would replace or, unless `only_in_the_way`, any file of the user's.
std::optional<std::string> foreign_file(const std::filesystem::path& folder, bool only_in_the_way);

void flush_to_disk(const std::filesystem::path& path);
// Empties `from`. The weights go last, so a folder that has them has the rest.
void move_files(const std::filesystem::path& from, const std::filesystem::path& to);

// These need the folder's lock.
void remove_run(const std::filesystem::path& folder);
void remove_new_run(const std::filesystem::path& folder);
void switch_to_new_run(const std::filesystem::path& folder);
// After a kill during the switch, the folder holds the whole new run, but not yet where a model is looked for.
bool is_switching(const std::filesystem::path& folder);
void finish_switch(const std::filesystem::path& folder);

}  // namespace heed::train
