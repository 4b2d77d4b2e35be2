// What the families that are built on Llama share with it.
#pragma once

#include <heed/nn/families/family.h>

namespace heed::nn {
namespace llama {

StoredNames names(const Config& config);
HeadLayout head(const Config& config);
void layer(BlockConfig& block, const Config& config, int64_t index);
inline constexpr std::string_view kSpare[] = {"rotary_emb.inv_freq"};

}  // namespace llama

void bind_llama_keys(ConfigFile& file, Config& config);  // all but those of the biases

constexpr Family like_llama(std::string_view type, std::string_view title, void (*options)(Config&),
                            void (*published)(Config&), void (*keys)(ConfigFile&, Config&)) {
  return {type,      title, title,        "model.",    BodyKind::decoder, options,
          published, keys,  llama::names, llama::head, llama::layer,      llama::kSpare};
}

}  // namespace heed::nn
