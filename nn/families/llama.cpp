// A decoder with rotary positions, RMSNorm, SwiGLU and no biases.
#include <heed/nn/families/llama.h>

namespace heed::nn {
namespace llama {

static void options(Config& config) {
  config.context = 64, config.layers = 4;
  config.positions = Positions::rotary;
  config.norm_kind = NormKind::rms;
  config.gated = true;
  config.activation = Activation::silu;
  config.bias = false;
}

void layer(BlockConfig& block, const Config& config, int64_t index) { kGpt2.layer(block, config, index); }

static void published(Config& config) {
  set_sizes(config, 32000, 2048, 32, 32, 4096, 11008);
  config.norm_epsilon = 1e-6, config.end_token = 2, config.tied = false;
}

static void keys(ConfigFile& file, Config& config) {
  bind_llama_keys(file, config);
  bind_biases(file, {"attention_bias", "mlp_bias"}, config.bias);
}

StoredNames names(const Config& /*config*/) {
  return {{"embed_tokens", "tokens"},
          {"embed_positions", "positions"},
          {"layers.#.input_layernorm", "layers.#.attend.norm"},
          {"layers.#.self_attn.q_proj", "layers.#.attention.query"},
          {"layers.#.self_attn.k_proj", "layers.#.attention.key"},
          {"layers.#.self_attn.v_proj", "layers.#.attention.value"},
          {"layers.#.self_attn.o_proj", "layers.#.attention.output"},
          {"layers.#.self_attn.q_norm", "layers.#.attention.query_norm"},
          {"layers.#.self_attn.k_norm", "layers.#.attention.key_norm"},
          {"layers.#.post_attention_layernorm", "layers.#.transform.norm"},
          {"layers.#.mlp.gate_proj", "layers.#.feed_forward.gate"},
          {"layers.#.mlp.up_proj", "layers.#.feed_forward.up"},
          {"layers.#.mlp.down_proj", "layers.#.feed_forward.down"},
          {"norm", "final_norm"}};
}

HeadLayout head(const Config& config) {
  if (config.head == HeadKind::next_token) return {.projection = "lm_head"};
  return {.projection = "score", .label_bias = false, .drops_output = false};
}

}  // namespace llama

void bind_llama_keys(ConfigFile& file, Config& config) {
  file.bind("max_position_embeddings", config.context);
  bind_usual_sizes(file, config);
  file.bind_size("num_key_value_heads", config.key_heads, config.heads);
  file.bind_size("head_dim", config.head_size, config.head_width());
  file.bind("hidden_act", config.activation, kActivations);
  file.bind("rms_norm_eps", config.norm_epsilon);
  bind_rotary_base(file, "rope_theta", config.rotary_base, "", &config.rotary_scaling);
  file.bind("attention_dropout", config.dropout);
  if (!file.is_read() && config.start_token < 0) config.start_token = config.end_token;
  file.bind_token("bos_token_id", config.start_token);
  file.bind_token("eos_token_id", config.end_token);
  file.bind("tie_word_embeddings", config.tied);
}

constinit const Family kLlama = like_llama("llama", "Llama", llama::options, llama::published, llama::keys);

}  // namespace heed::nn
