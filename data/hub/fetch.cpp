// Which files a model needs, and whether they come from the cache or the hub.
#include <heed/autograd/io/files.h>
#include <heed/autograd/io/json.h>
#include <heed/autograd/translation.h>
#include <heed/data/hub/environment.h>
#include <heed/data/hub/remote.h>
#include <heed/data/tokenizers/stored_files.h>

#include <set>

namespace heed::data {
namespace {

constexpr std::string_view kWeightsName = "model.safetensors";
constexpr std::string_view kIndexName = "model.safetensors.index.json";
constexpr std::string_view kAdapterConfigName = "adapter_config.json",
                           kAdapterWeightsName = "adapter_model.safetensors";

// One commit's files. With no `remote`, only the cache is asked.
class Snapshot {
 public:
  Snapshot(const ModelName& name, std::string commit, const FetchOptions& options, Remote* remote)
      : repository_(name.repository), cache_(name), commit_(std::move(commit)), options_(options), remote_(remote) {}

  std::string folder() const { return cache_.snapshot(commit_).string(); }

  // Returns the name of a file that must be there and is not, or nothing. Those that may be absent come first, so that
  // a download that was cut short never passes for a whole one.
  std::string_view gather() const {
    const bool is_adapter = !get(kModelConfigName);
    if (is_adapter && !get(kAdapterConfigName)) return kModelConfigName;
    for (const auto file : {TokenizerFiles::kConfigName, kSpecialTokensName, kAddedTokensName, kChatTemplateName})
      get(file);
    if (is_adapter) return get(TokenizerFiles::kTokenizerName), get(kAdapterWeightsName) ? "" : kAdapterWeightsName;
    if (!get(TokenizerFiles::kTokenizerName) && !get(kWordPiecesName) && !(get(kByteTokensName) && get(kMergesName))) {
      return TokenizerFiles::kTokenizerName;
    }
    if (!options_.weights) return {};
    get("generation_config.json");
    if (get("modules.json")) gather_sentence_modules();
    if (remote_ && options_.before_weights && !cache_.has(commit_, kWeightsName)) options_.before_weights(folder());
    return get(kWeightsName) || (get(kIndexName) && gather_shards()) ? "" : kWeightsName;
  }

 private:
  // Whether the repository has the file, which is then in the cache.
  bool get(std::string_view file) const {
    if (cache_.has(commit_, file)) return true;
    if (!remote_ || cache_.known_absent(commit_, file)) return false;
    const std::optional<RemoteFile> found =
        remote_->describe(commit_, file, [&] { cache_.remember_absent(commit_, file); });
    if (!found) return false;
    cache_.add(
        commit_, file, found->checksum,
        [&](const std::filesystem::path& part) { remote_->download(file, *found, part); },
        [&] {
          if (options_.on_note) options_.on_note(fmt::format("Waiting for another download of {}", file));
        });
    return true;
  }

  // The paths that `list` takes from one of the repository's JSON files.
  std::set<std::string> paths_in(std::string_view file,
                                 const std::function<void(const JsonView&, std::set<std::string>&)>& list) const {
    std::set<std::string> paths;
    naming_file(fmt::format("{} of {}", file, repository_), [&] {
      const std::string text = read_file(cache_.snapshot(commit_) / file, kMostSettingsBytes);
      list(JsonView(Json::parse(text)), paths);
      for (const std::string& path : paths) {
        if (!is_plain_path(path)) fail("{} is not a plain path within the model's folder", Json(path).text());
      }
    });
    return paths;
  }

  void gather_sentence_modules() const {
    for (const char* file : {"sentence_bert_config.json", "config_sentence_transformers.json"}) get(file);
    const auto list = [](const JsonView& modules, std::set<std::string>& paths) {
      for (const Json& module : modules.array()) {
        if (module["type"].scalar.ends_with("Pooling")) paths.insert(module["path"].scalar + "/config.json");
      }
    };
    for (const std::string& path : paths_in("modules.json", list)) get(path);
  }

  bool gather_shards() const {
    const auto list = [](const JsonView& index, std::set<std::string>& paths) {
      for (const Json& shard : index["weight_map"].object()) paths.insert(shard.scalar);
    };
    for (const std::string& shard : paths_in(kIndexName, list)) {
      if (!shard.ends_with(".safetensors"))
        fail("{} of {} names {}, which is not safetensors", kIndexName, repository_, shard);
      if (get(shard)) continue;
      if (remote_) fail("{} of {} names {}, which the repository lacks", kIndexName, repository_, shard);
      return false;
    }
    return true;
  }

  std::string repository_;
  ModelCache cache_;
  std::string commit_;
  const FetchOptions& options_;
  Remote* remote_;
};

std::string fetch_from_hub(const ModelName& name, const FetchOptions& options, bool has_fallback) {
  const ModelCache cache(name);
  Remote remote(name, options, has_fallback);
  std::string commit = name.revision;
  if (!is_commit(commit) || !has_fallback) {
    std::optional<RemoteFile> config = remote.describe(name.revision, kModelConfigName);
    if (!config) config = remote.describe(name.revision, kAdapterConfigName);
    if (!config) fail("{} has no config.json, so it is not a model of `transformers`", name.repository);
    commit = config->commit;
  }
  const Snapshot snapshot(name, commit, options, &remote);
  const std::string_view missing = snapshot.gather();
  if (missing == kWeightsName &&
      (remote.describe(commit, "pytorch_model.bin") || remote.describe(commit, "pytorch_model.bin.index.json"))) {
    fail(
        "{} has only pickled weights (pytorch_model.bin), which heed does not read, since loading one can run any "
        "code. Open it with `transformers` and call save_pretrained(), which writes model.safetensors",
        name.repository);
  }
  if (!missing.empty()) fail("{} has no {}, nor anything that heed can read in its place", name.repository, missing);
  cache.remember_commit(commit);  // last, so that an older copy serves until this one is whole
  return snapshot.folder();
}

}  // namespace

bool is_model_name(std::string_view text) { return ModelName::parse(text).has_value(); }

std::string fetch_model(std::string_view name, const FetchOptions& options) {
  const std::optional<ModelName> model = ModelName::parse(name);
  if (!model) fail("expected a model's name, such as google-bert/bert-base-uncased, got '{}'", name);
  const std::optional<std::string> commit = ModelCache(*model).known_commit();
  const Snapshot cached(*model, commit.value_or(""), options, nullptr);
  const std::string_view missing = commit ? cached.gather() : kModelConfigName;
  if (is_switched_on({"HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"})) {
    if (missing.empty()) return cached.folder();
    if (missing != kModelConfigName)
      fail("the cached copy of {} lacks {}, and HF_HUB_OFFLINE forbids downloading it", name, missing);
    throw ModelNotFound(tr("the cache has no model {}, and HF_HUB_OFFLINE forbids downloading it", name));
  }
  try {
    return fetch_from_hub(*model, options, missing.empty());
  } catch (const std::exception& error) {
    if (!missing.empty()) throw;
    if (options.on_note) options.on_note(fmt::format("{}. Taking the cached copy", error.what()));
    return cached.folder();
  }
}

bool is_fetched_from(std::string_view folder, std::string_view name) {
  const std::optional<ModelName> model = ModelName::parse(name);
  if (!model) return false;
  const std::string commit =
      is_commit(model->revision) ? model->revision : std::filesystem::path(folder).filename().string();
  return folder.ends_with(fmt::format("/{}/snapshots/{}", model->folder_name(), commit));
}

std::string name_or_path_of(const std::string& folder) {
  constexpr std::string_view kPrefix = "models--";
  const std::filesystem::path path = std::filesystem::absolute(folder).lexically_normal();
  const std::string repository = path.parent_path().parent_path().filename().string();
  std::string name = repository.starts_with(kPrefix) ? repository.substr(kPrefix.size()) : "";
  if (const size_t dashes = name.find("--"); dashes != std::string::npos) name.replace(dashes, 2, "/");
  return is_fetched_from(path.string(), name) ? name : path.string();
}

}  // namespace heed::data
