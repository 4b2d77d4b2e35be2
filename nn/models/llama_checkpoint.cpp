// A Llama is a GPT with the options of modern().
#include <heed/nn/detail/modern_files.h>
#include <heed/nn/models/modern.h>

namespace heed::nn::detail {

TensorNames llama_names(const Gpt2Config& config) {
  constexpr std::pair<const char*, const char*> kLinears[] = {
      {"self_attn.q_proj", "attention.query"}, {"self_attn.k_proj", "attention.key"},
      {"self_attn.v_proj", "attention.value"}, {"self_attn.o_proj", "attention.output"},
      {"mlp.gate_proj", "feed_forward.gate"},  {"mlp.up_proj", "feed_forward.up"},
      {"mlp.down_proj", "feed_forward.down"}};
  TensorNames names;
  names.add({"model.embed_tokens.weight", {"tokens.weight"}});
  for (int64_t i = 0; i < config.layers; ++i) {
    const std::string theirs = fmt::format("model.layers.{}.", i), ours = fmt::format("layers.{}.", i);
    names.add_norm(theirs + "input_layernorm", ours + "attend.norm", config.norm_kind);
    names.add_norm(theirs + "post_attention_layernorm", ours + "transform.norm", config.norm_kind);
    for (const auto& [their_part, our_part] : kLinears)
      names.add_module(theirs + their_part, {ours + our_part}, {.bias = config.bias});
  }
  names.add_norm("model.norm", "final_norm", config.norm_kind);
  if (!config.tied) names.add({"lm_head.weight", {"output.weight"}});
  if (!config.labels.empty()) names.add({"score.weight", {"classifier.weight"}});
  return names;
}

Gpt2Config bind_llama(ConfigFile& file, Gpt2Config config) {
  Family{"llama", "", Norm::pre, Positions::rotary}.bind(file, "LlamaForCausalLM", config.norm, config.positions);
  file.bind("vocab_size", config.vocabulary);
  file.bind("max_position_embeddings", config.context);
  file.bind("num_hidden_layers", config.layers);
  file.bind("num_attention_heads", config.heads);
  file.bind("hidden_size", config.width);
  file.bind_size("intermediate_size", config.hidden, hidden_width(config));
  file.require("num_key_value_heads", config.heads, "heads that share their keys and values");
  file.require("head_dim", config.width / std::max<int64_t>(config.heads, 1), "heads that do not share out the width");
  file.bind("hidden_act", config.activation, kActivations);
  file.bind("rms_norm_eps", config.norm_epsilon);
  bind_biases(file, {"attention_bias", "mlp_bias"}, config.bias);
  bind_rotary_base(file, "rope_theta", config.rotary_base);
  file.bind("attention_dropout", config.dropout);
  for (const char* key : {"bos_token_id", "eos_token_id"}) file.bind_token(key, config.end_token);
  file.bind_token("pad_token_id", config.pad_token);
  file.bind("tie_word_embeddings", config.tied);
  return config;
}

Gpt2Config read_llama(StoredModel& stored) {
  Gpt2Config published{.vocabulary = 32000, .context = 2048, .layers = 32, .heads = 32, .width = 4096, .hidden = 11008};
  published.norm_epsilon = 1e-6, published.end_token = 2, published.tied = false;
  Gpt2Config config = bind_llama(stored.config, modern(published));
  stored.check_layers(config.layers);
  stored.drop([](const std::string& name) { return name.ends_with("rotary_emb.inv_freq"); });
  for (auto& [name, tensor] : stored.tensors) {
    if (!name.starts_with("model.") && name != "lm_head.weight" && name != "score.weight") name.insert(0, "model.");
  }
  return config;
}

}  // namespace heed::nn::detail
