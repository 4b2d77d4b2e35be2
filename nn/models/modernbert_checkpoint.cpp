// Where the folder of a ModernBERT differs from those of BERT's other relatives.
#include <heed/nn/detail/modern_files.h>
#include <heed/nn/models/modern.h>

namespace heed::nn::detail {
namespace {

// In the published models, two layers in three see only a window around each token.
void require_global_attention(ConfigFile& file, int64_t layers) {
  constexpr const char* kWindows = "attention in a sliding window";
  if (file.has("layer_types")) {
    std::vector<std::string> types;
    file.bind("layer_types", types);
    for (const std::string& type : types) {
      if (type != "full_attention") fail("layer_types has {} ({}), which heed does not implement", type, kWindows);
    }
    return;
  }
  int64_t period = file.is_read() ? 3 : 1;
  file.bind("global_attn_every_n_layers", period);
  if (period != 1 && layers > 1)
    fail("global_attn_every_n_layers is {} ({}), which heed does not implement", period, kWindows);
}

}  // namespace

BertConfig published_modernbert() {
  BertConfig config =
      modern(BertConfig{.vocabulary = 50368, .context = 8192, .layers = 22, .heads = 12, .width = 768, .hidden = 1152});
  config.dropout = 0, config.attention_dropout = config.head_dropout = 0;
  config.activation = Activation::gelu, config.pad_token = 50283, config.rotary_base = 160000;
  return config;
}

TensorNames modernbert_names(const BertConfig& config, ModelKind kind, const std::string& body) {
  const ModuleLayout linear{.bias = config.bias};
  TensorNames names;
  names.add({body + "embeddings.tok_embeddings.weight", {"bert.tokens.weight"}});
  if (config.segments > 0) names.add({body + "embeddings.token_type_embeddings.weight", {"bert.segments.weight"}});
  if (config.positions == Positions::learned)
    names.add({body + "embeddings.position_embeddings.weight", {"bert.positions.weight"}});
  names.add_norm(body + "embeddings.norm", "bert.embedding_norm", config.norm_kind);
  for (int64_t i = 0; i < config.layers; ++i) {
    const std::string theirs = fmt::format("{}layers.{}.", body, i), ours = fmt::format("bert.layers.{}.", i);
    if (config.norms_attention_of(i)) names.add_norm(theirs + "attn_norm", ours + "attend.norm", config.norm_kind);
    names.add_module(theirs + "attn.Wqkv", {ours + "attention.query", ours + "attention.key", ours + "attention.value"},
                     linear);
    names.add_module(theirs + "attn.Wo", {ours + "attention.output"}, linear);
    names.add_norm(theirs + "mlp_norm", ours + "transform.norm", config.norm_kind);
    std::vector widening{ours + "feed_forward.up"};
    if (config.gated) widening.insert(widening.begin(), ours + "feed_forward.gate");
    names.add_module(theirs + "mlp.Wi", widening, linear);
    names.add_module(theirs + "mlp.Wo", {ours + "feed_forward.down"}, linear);
  }
  if (config.norm == Norm::pre) names.add_norm(body + "final_norm", "bert.final_norm", config.norm_kind);
  if (kind == ModelKind::bert_body) return names;

  const bool pools = kind == ModelKind::bert_classifier;
  names.add_module("head.dense", {pools ? "pooler" : "predictions.transform"}, linear);
  names.add_norm("head.norm", pools ? "pooler_norm" : "predictions.norm", config.norm_kind);
  if (kind == ModelKind::bert_masked_lm) {
    names.add({"decoder.bias", {"predictions.bias"}});
  } else {
    names.add_module("classifier", {"classifier"});
  }
  return names;
}

void bind_modernbert_layers(ConfigFile& file, BertConfig& config, ModelKind kind) {
  file.bind("num_hidden_layers", config.layers);
  file.bind("num_attention_heads", config.heads);
  file.bind("hidden_size", config.width);
  file.bind("intermediate_size", config.hidden);
  file.bind("hidden_activation", config.activation, kActivations);
  file.bind("norm_eps", config.norm_epsilon);
  bool shifts = config.norm_kind == NormKind::layer;
  file.bind("norm_bias", shifts);
  if (shifts && config.norm_kind == NormKind::unshifted) config.norm_kind = NormKind::layer;
  require_global_attention(file, config.layers);
  bind_rotary_base(file, "global_rope_theta", config.rotary_base, "full_attention");
  for (const char* key : {"embedding_dropout", "mlp_dropout"}) file.bind(key, config.dropout);
  file.bind_if_not("attention_dropout", config.attention_dropout, config.dropout);
  file.bind_if_not("classifier_dropout", config.head_dropout, config.dropout);
  int32_t none = -1;  // left out, these would be ids of the published vocabulary
  for (const char* key : {"bos_token_id", "eos_token_id", "cls_token_id", "sep_token_id"}) {
    if (!file.is_read()) file.bind_token(key, none);
  }

  if (kind == ModelKind::bert_body) return bind_biases(file, {"attention_bias", "mlp_bias"}, config.bias);
  bind_biases(file, {"attention_bias", "mlp_bias", "classifier_bias"}, config.bias);
  file.require<std::string>("classifier_activation", "gelu");
  if (kind == ModelKind::bert_classifier) file.require<std::string>("classifier_pooling", "cls");
  if (kind == ModelKind::bert_masked_lm) file.require("decoder_bias", true);
}

}  // namespace heed::nn::detail
