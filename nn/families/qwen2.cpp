// A Llama with biases on its queries, keys and values. Qwen2.5 is stored as one too.
#include <heed/nn/families/llama.h>

namespace heed::nn {
namespace qwen2 {

static void options(Config& config) {
  kLlama.options(config);
  config.query_key_value_bias = true;
}

static void published(Config& config) {
  set_sizes(config, 151936, 32768, 32, 32, 4096, 22016);
  config.norm_epsilon = 1e-6, config.tied = false;
}

static void keys(ConfigFile& file, Config& config) {
  bind_llama_keys(file, config);
  file.require("use_sliding_window", false);
}

}  // namespace qwen2

extern constinit const Family kQwen2 = like_llama("qwen2", "Qwen2", qwen2::options, qwen2::published, qwen2::keys);

}  // namespace heed::nn
