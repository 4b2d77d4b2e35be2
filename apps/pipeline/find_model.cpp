#include <heed/apps/pipeline/model_files.h>
#include <heed/apps/pipeline/pipeline.h>
#include <heed/apps/pipeline/shell.h>
#include <heed/apps/train/run/folder_lock.h>
#include <heed/apps/train/run/run_layout.h>
#include <heed/apps/train/tasks/memory.h>
#include <heed/autograd/translation.h>
#include <heed/nn/models/adapter_files.h>

namespace heed {
namespace {

namespace fs = std::filesystem;

void require_file(const std::string& folder, std::string_view name) {
  const std::string remedy =
      tr("A model is the folder that `{} train` wrote with --out, or a Hugging Face name", program_name());
  if (!fs::exists(folder)) fail("{}: no such folder. {}", shell_quote(folder), remedy);
  if (!fs::is_directory(folder)) fail("{} is a file, not a folder. {}", shell_quote(folder), remedy);
  if (!fs::exists(fs::path(folder) / name))
    fail("{} is not a model's folder: it has no {}. {}", shell_quote(folder), name, remedy);
}

// A folder that was copied out of the hub's cache has such links. A file of settings that is taken for absent would
// change the result.
void refuse_broken_links(const std::string& folder) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    const fs::path& file = entry.path();
    if ((file.extension() == ".json" || file.extension() == ".safetensors") && !fs::exists(file, ignored))
      fail("{} is a link that leads nowhere; copy a folder out of the hub's cache with `cp -rL`", file.string());
  }
}

void finish_interrupted_overwrite(const std::string& folder, const data::FetchOptions& options) {
  if (!train::is_switching(folder)) return;
  try {
    const train::FolderLock lock(folder);
    train::finish_switch(folder);
  } catch (const std::runtime_error&) {
    fail("{} is halfway from one run to the next. Try again, as a user who may write in it", shell_quote(folder));
  }
  if (options.on_note)
    options.on_note(shell_quote(folder) + " was left halfway through --overwrite, and now holds the new run");
}

}  // namespace

std::string find_model(const std::string& name, data::FetchOptions options) {
  // "runs/x" is a path wherever there is a "runs", so a slip of the finger asks no server.
  std::error_code ignored;
  if (!data::is_model_name(name) || fs::exists(fs::symlink_status(*fs::path(name).begin(), ignored))) {
    if (fs::is_directory(name, ignored)) {
      finish_interrupted_overwrite(name, options);
      refuse_broken_links(name);
    }
    if (nn::holds_only_adapters(name)) return name;
    if (options.weights || !fs::exists(fs::path(name) / data::TokenizerFiles::kTokenizerName, ignored))
      require_file(name, "config.json");
    return name;
  }
  options.before_weights = [](const std::string& folder) {
    nn::stored_head(folder);
    data::Tokenizer::load(folder);
    train::check_weights_fit(folder);
  };
  try {
    return data::fetch_model(name, options);
  } catch (const data::ModelNotFound& error) {
    fail("{}: no such folder, and {}", name, error.what());
  }
}

ModelFiles::ModelFiles(const std::string& name, const data::FetchOptions& options) : folder(find_model(name, options)) {
  if (!nn::holds_only_adapters(folder)) return;
  adapter = folder;
  const std::string base = nn::StoredAdapter(adapter).base();
  naming_file(fmt::format("{} holds adapters for another model", shell_quote(adapter)),
              [&] { folder = find_model(base, options); });
}

nn::Model ModelFiles::load(nn::LoadOptions options) const {
  options.adapter = adapter;
  return nn::load_model(folder, options);
}

data::Tokenizer ModelFiles::tokenizer() const {
  const bool has_own = !adapter.empty() && fs::exists(fs::path(adapter) / data::TokenizerFiles::kTokenizerName);
  return data::Tokenizer::load(has_own ? adapter : folder);
}

}  // namespace heed
