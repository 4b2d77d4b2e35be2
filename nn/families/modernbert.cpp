// An encoder with rotary positions, pre-norm, gated feed-forward layers, and no biases or segments.
#include <heed/nn/families/family.h>

namespace heed::nn {
namespace modernbert {

static void options(Config& config) {
  config.norm_kind = NormKind::unshifted;
  config.norms_embeddings = true;
  config.positions = Positions::rotary;
  config.gated = true;
  config.activation = Activation::gelu;
  config.bias = false;
}

// The norm of the embeddings stands in for the one that would follow it at once.
static void layer(BlockConfig& block, const Config& config, int64_t index) {
  block.norms_attention = index > 0 || config.norm == Norm::post;
}

static void published(Config& config) {
  set_sizes(config, 50368, 8192, 22, 12, 768, 1152);
  config.attention_dropout = config.head_dropout = 0;
  config.pad_token = 50283, config.rotary_base = 160000;
  config.global_every = 3, config.local_window = 65;
}

// Older files say how often a layer sees the whole text, and newer ones list the layers.
static void bind_windows(ConfigFile& file, Config& config) {
  file.bind("global_attn_every_n_layers", config.global_every);
  if (file.has("layer_types")) {
    std::vector<std::string> types;
    file.bind("layer_types", types);
    config.global_every = 1;
    while (config.global_every < std::ssize(types) && types[config.global_every] != "full_attention")
      ++config.global_every;
    for (int64_t i = 0; i < std::ssize(types); ++i) {
      if (types[i] != (i % config.global_every == 0 ? "full_attention" : "sliding_attention"))
        fail("layer_types has {} for layer {}; heed implements full attention in every n-th layer from the first",
             types[i], i);
    }
  }
  if (config.global_every == 1) return;
  int64_t span = 2 * std::max<int64_t>(config.local_window - 1, 0);  // half of it on each side of a token
  file.bind("local_attention", span);
  if (span < 0) fail("expected local_attention to be 0 or more, got {}", span);
  config.local_window = span / 2 + 1;
  bind_rotary_base(file, "local_rope_theta", config.local_rotary_base, "sliding_attention");
}

constexpr Spelling<bool> kPoolings[] = {{false, "cls"}, {true, "mean"}};

static void keys(ConfigFile& file, Config& config) {
  file.bind("max_position_embeddings", config.context);
  bind_usual_sizes(file, config);
  file.bind("hidden_activation", config.activation, kActivations);
  file.bind("norm_eps", config.norm_epsilon);
  bool shifts = config.norm_kind == NormKind::layer;
  file.bind("norm_bias", shifts);
  if (shifts) config.norm_kind = NormKind::layer;
  bind_windows(file, config);
  bind_rotary_base(file, "global_rope_theta", config.rotary_base, "full_attention");
  for (const char* key : {"embedding_dropout", "mlp_dropout"}) file.bind(key, config.dropout);
  file.bind_if_not("attention_dropout", config.attention_dropout, config.dropout);
  file.bind_if_not("classifier_dropout", config.head_dropout, config.dropout);
  int32_t none = -1;  // left out, these would be ids of the published vocabulary
  for (const char* key : {"bos_token_id", "eos_token_id", "cls_token_id", "sep_token_id"})
    if (!file.is_read()) file.bind_token(key, none);

  if (config.head == HeadKind::none) return bind_biases(file, {"attention_bias", "mlp_bias"}, config.bias);
  bind_biases(file, {"attention_bias", "mlp_bias", "classifier_bias"}, config.bias);
  file.require<std::string>("classifier_activation", "gelu");
  if (config.head == HeadKind::classifier) file.bind("classifier_pooling", config.classifies_by_mean, kPoolings);
  if (config.head == HeadKind::masked_token) file.require("decoder_bias", true);
}

static StoredNames names(const Config& config) {
  return {{"embeddings.tok_embeddings", "tokens"},
          {"embeddings.token_type_embeddings", "segments"},
          {"embeddings.position_embeddings", "positions"},
          {"embeddings.norm", "embedding_norm"},
          {"layers.#.attn_norm", "layers.#.attend.norm"},
          {"layers.#.attn.Wqkv", "layers.#.attention.query"},
          {"layers.#.attn.Wqkv", "layers.#.attention.key"},
          {"layers.#.attn.Wqkv", "layers.#.attention.value"},
          {"layers.#.attn.Wo", "layers.#.attention.output"},
          {"layers.#.mlp_norm", "layers.#.transform.norm"},
          {config.gated ? "layers.#.mlp.Wi" : "", "layers.#.feed_forward.gate"},
          {"layers.#.mlp.Wi", "layers.#.feed_forward.up"},
          {"layers.#.mlp.Wo", "layers.#.feed_forward.down"},
          {"final_norm", "final_norm"}};
}

static HeadLayout head(const Config& config) {
  HeadLayout layout{
      .dense = "head.dense", .activation = Activation::gelu, .norm = "head.norm", .dense_bias = config.bias};
  if (config.head == HeadKind::masked_token) layout.projection = "decoder", layout.token_bias = "decoder.bias";
  return layout;
}

}  // namespace modernbert

constinit const Family kModernBert{"modernbert",      "ModernBERT",        "ModernBert",          "model.",
                                   BodyKind::encoder, modernbert::options, modernbert::published, modernbert::keys,
                                   modernbert::names, modernbert::head,    modernbert::layer};

}  // namespace heed::nn
