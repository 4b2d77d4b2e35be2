#include <heed/apps/train/run/checkpoint.h>
#include <heed/apps/train/run/migration.h>
#include <heed/apps/train/run/run_layout.h>
#include <heed/apps/train/setting_table.h>

namespace heed::train {
namespace {

constexpr const char* kVersionKey = "heed_resume_version";
constexpr std::string_view kVersion = "2";
constexpr double kLeastScore = -std::numeric_limits<double>::infinity();  // a correlation may be negative

// The layout of the file, for saving and loading alike.
void lay_out(auto& checkpoint, auto& file) {
  file.number("step", checkpoint.step);
  file.number("finished", checkpoint.finished);
  file.number("seconds", checkpoint.seconds);
  file.number("metrics_bytes", checkpoint.metrics_bytes);
  file.number("best_step", checkpoint.best_step);
  file.number("best_loss", checkpoint.best_loss);
  file.number("highest_score", checkpoint.highest_score, kLeastScore);
  file.number("stale_validations", checkpoint.stale_validations);
  file.number("start_loss", checkpoint.start_loss);
  file.number("start_score", checkpoint.start_score, kLeastScore);
  file.number("last_loss", checkpoint.last_loss);
  file.record("identity/", checkpoint.identity);
  file.record("notes/", checkpoint.notes);
  file.tensors("weights/", checkpoint.weights);
  file.tensors("optimizer/", checkpoint.optimizer);
  file.tensors("best/", checkpoint.best_weights);
}

struct Writer {
  Safetensors contents;

  void number(const std::string& key, auto value, double /*least*/ = 0) {
    contents.metadata[key] = fmt::format("{}", +value);
  }
  void record(const std::string& prefix, const Record& entries) {
    for (const auto& [key, value] : entries) contents.metadata[prefix + key] = value;
  }
  void tensors(const std::string& prefix, const NamedTensors& group) {
    for (const auto& [name, tensor] : group) contents.tensors.push_back({prefix + name, tensor});
  }
};

struct Reader {
  Safetensors contents;

  void number(const std::string& key, auto& value, double least = 0) {
    const auto read = parse_number<decltype(+value)>(contents.metadata[key], key);
    if (!(static_cast<double>(read) >= least)) fail("{}: expected a number of at least {}, got {}", key, least, read);
    if (std::is_integral_v<decltype(read)> && static_cast<double>(read) > 0x1p40)
      fail("{}: no run reaches {}", key, read);
    value = read;
  }
  void record(const std::string& prefix, Record& entries) const {
    for (const auto& [key, value] : contents.metadata) {
      if (key.starts_with(prefix)) entries[key.substr(prefix.size())] = value;
    }
  }
  void tensors(const std::string& prefix, NamedTensors& group) const {
    for (const auto& [name, tensor] : contents.tensors) {
      if (name.starts_with(prefix)) group.push_back({name.substr(prefix.size()), tensor});
    }
  }
};

}  // namespace

Safetensors pack_checkpoint(const Checkpoint& checkpoint) {
  Writer writer;
  Record& metadata = writer.contents.metadata;
  metadata.emplace(kVersionKey, kVersion);
  Settings settings = checkpoint.settings;
  for (const Setting& setting : list_settings(settings)) {
    if (!setting.text().empty()) metadata[std::string(setting.flag)] = setting.text();
  }
  lay_out(checkpoint, writer);
  return std::move(writer.contents);
}

Checkpoint unpack_checkpoint(Safetensors contents, const std::filesystem::path& name) {
  Reader reader{std::move(contents)};
  Record& metadata = reader.contents.metadata;
  const bool is_version_1 = metadata[kVersionKey] == "1";
  if (is_version_1) metadata.insert({{"start_loss", "inf"}, {"start_score", "0"}, {"last_loss", "0"}});
  if (metadata[kVersionKey] != kVersion && !is_version_1) {
    fail("{}: expected a checkpoint of format version 1 or {}, got \"{}\"; resume it with the heed that wrote it",
         name.string(), kVersion, metadata[kVersionKey]);
  }
  Checkpoint checkpoint;
  try {
    for (const Setting& setting : list_settings(checkpoint.settings)) {
      const std::string& text = metadata[std::string(setting.flag)];
      if (!text.empty()) setting.parse(text);
    }
    check_settings(checkpoint.settings);
    lay_out(checkpoint, reader);
    if (is_version_1) migrate_from_version_1(checkpoint, name.parent_path());
  } catch (const Error& error) {
    fail("{} is damaged: {}", name.string(), error.what());
  }
  return checkpoint;
}

std::optional<std::string> recipe_of_run(const std::filesystem::path& folder) {
  std::error_code ignored;
  if (!std::filesystem::exists(folder / kCheckpoint, ignored)) return {};
  try {
    return load_checkpoint(folder / kCheckpoint).settings.recipe;
  } catch (const Error&) {  // the model beside it may be whole, and is then the way to go on
    return {};
  }
}

Precision precision_of(const Checkpoint& checkpoint) {
  const auto stored = checkpoint.identity.find(kPrecisionKey);
  return stored == checkpoint.identity.end() ? Precision::f32
                                             : precision_named(stored->second).value_or(Precision::f32);
}

}  // namespace heed::train
