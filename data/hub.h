// Models from the Hugging Face hub, in the cache that Python's tools use too.
#pragma once

#include <heed/autograd/error.h>

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

namespace heed::data {

// Whether `text` has the form NAME or ORG/NAME, either with "@REVISION" or without: a branch, a tag or a commit.
bool is_model_name(std::string_view text);

struct DownloadProgress {
  std::string_view file;
  int64_t bytes = 0;
  int64_t total = 0;  // 0 if the hub does not say
};

// Any of the functions may be empty.
struct FetchOptions {
  bool weights = true;  // or else only what Tokenizer::load reads
  // Gets the folder before any weights are downloaded into it, and may throw to refuse the model.
  std::function<void(const std::string& folder)> before_weights = {};
  std::function<void(const DownloadProgress&)> on_progress = {};
  // Gets a sentence on a retry, a wait, or a fall back to the cache.
  std::function<void(const std::string&)> on_note = {};
};

// Nothing shows that there is a model of this name: the cache lacks it, and the hub denies it or cannot be asked.
class ModelNotFound : public Error {
 public:
  using Error::Error;
};

// The model's folder in the cache, after downloading those files that heed reads and the cache lacks. If the hub
// fails, a whole cached copy is taken. Follows HF_HOME, HF_HUB_CACHE, HF_ENDPOINT, HF_TOKEN and HF_HUB_OFFLINE.
std::string fetch_model(std::string_view name, const FetchOptions& options = {});

// Whether `folder` is what fetch_model gave, or could have given, for `name` at some time.
bool is_fetched_from(std::string_view folder, std::string_view name);

// The name of the model whose folder in the cache this is; or else its absolute path.
std::string name_or_path_of(const std::string& folder);

}  // namespace heed::data
