// A Llama that normalises each head's queries and keys, and whose heads have a size of their own.
#include <heed/nn/families/llama.h>

namespace heed::nn {
namespace qwen3 {

static void options(Config& config) {
  kLlama.options(config);
  config.norms_heads = true;
}

static void published(Config& config) {
  set_sizes(config, 151936, 32768, 32, 32, 4096, 22016);
  config.head_size = 128, config.norm_epsilon = 1e-6, config.tied = false;
}

static void keys(ConfigFile& file, Config& config) {
  bind_llama_keys(file, config);
  for (const char* key : {"attention_bias", "use_sliding_window"}) file.require(key, false);
}

}  // namespace qwen3

extern constinit const Family kQwen3 = like_llama("qwen3", "Qwen3", qwen3::options, qwen3::published, qwen3::keys);

}  // namespace heed::nn
