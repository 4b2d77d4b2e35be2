// A RoBERTa with no segments, whose layers also share one table of relative positions.
#include <heed/nn/families/family.h>

namespace heed::nn {

extern const Family kRoberta;

namespace mpnet {

static void options(Config& config) {
  kRoberta.options(config);
  config.segments = 0;
  config.adds_distances = true;
}

static void published(Config& config) {
  set_sizes(config, 30527, 510, 12, 12, 768, 3072);
  config.attention_dropout = 0.1;
}

// `transformers` uses these two numbers whatever the file says.
static void keys(ConfigFile& file, Config& config) {
  file.require<int64_t>("pad_token_id", 1);
  file.require<int64_t>("relative_attention_num_buckets", 32);
  kBert.keys(file, config);
  config.segments = 0;
}

static StoredNames names(const Config& config) {
  StoredNames all = kBert.names(config);
  std::erase_if(all, [](const StoredName& row) { return row.stored.starts_with("encoder.layer.#.attention."); });
  for (const std::string part : {"query", "key", "value", "output"})
    all.push_back({fmt::format("encoder.layer.#.attention.attn.{}", part[0]), "layers.#.attention." + part});
  all.push_back({"encoder.layer.#.attention.LayerNorm", "layers.#.attend.norm"});
  all.push_back({"encoder.relative_attention_bias", "distances"});
  return all;
}

static HeadLayout head(const Config& config) { return kRoberta.head(config); }

constexpr std::string_view kSpare[] = {"pooler."};

}  // namespace mpnet

extern constinit const Family kMpnet{"mpnet",           "MPNet",        "MPNet",          "mpnet.",
                                     BodyKind::encoder, mpnet::options, mpnet::published, mpnet::keys,
                                     mpnet::names,      mpnet::head,    nullptr,          mpnet::kSpare};

}  // namespace heed::nn
