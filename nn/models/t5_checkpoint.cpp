#include <heed/nn/detail/stored_model.h>
#include <heed/nn/models/checkpoint.h>

namespace heed::nn {
namespace {

void add_half(detail::TensorNames& names, const T5Config& config, const std::string& half) {
  const auto add = [&](const std::string& theirs, const std::string& ours) {
    names.add({fmt::format("{}.{}.weight", half, theirs), {fmt::format("{}.{}.weight", half, ours)}});
  };
  if (config.positions == Positions::learned) add("embed_positions", "positions");
  if (config.positions == Positions::relative)
    add("block.0.layer.0.SelfAttention.relative_attention_bias", "distances");
  for (int64_t i = 0; i < config.layers; ++i) {
    int sublayer = 0;
    const auto add_to_sublayer = [&](const std::string& theirs, const std::string& ours) {
      add(fmt::format("block.{}.layer.{}.{}", i, sublayer, theirs), fmt::format("layers.{}.{}", i, ours));
    };
    const auto add_attention = [&](const std::string& theirs, const std::string& ours, const std::string& residual) {
      add_to_sublayer("layer_norm", residual + ".norm");
      add_to_sublayer(theirs + ".q", ours + ".query");
      add_to_sublayer(theirs + ".k", ours + ".key");
      add_to_sublayer(theirs + ".v", ours + ".value");
      add_to_sublayer(theirs + ".o", ours + ".output");
      ++sublayer;
    };
    add_attention("SelfAttention", "attention", "attend");
    if (half == "decoder") add_attention("EncDecAttention", "cross_attention", "consult");
    add_to_sublayer("layer_norm", "transform.norm");
    add_to_sublayer("DenseReluDense.wi", "feed_forward.up");
    add_to_sublayer("DenseReluDense.wo", "feed_forward.down");
  }
  add("final_layer_norm", "final_norm");
}

detail::TensorNames tensor_names(const T5Config& config) {
  detail::TensorNames names;
  names.add({"shared.weight", {"tokens.weight"}});
  for (const char* half : {"encoder", "decoder"}) add_half(names, config, half);
  return names;
}

T5Config bind_config(detail::ConfigFile& file, T5Config config) {
  const detail::Family family{"t5", "heed-t5", Norm::pre, Positions::relative};
  family.bind(file, "T5ForConditionalGeneration", config.norm, config.positions);
  file.bind("vocab_size", config.vocabulary);
  file.bind("n_positions", config.context);
  file.bind("num_layers", config.layers);
  file.require("num_decoder_layers", config.layers);
  file.bind("num_heads", config.heads);
  file.bind("d_model", config.width);
  file.require("d_kv", config.width / std::max<int64_t>(config.heads, 1));
  file.bind_size("d_ff", config.hidden, 4 * config.width);
  file.bind("feed_forward_proj", config.activation, detail::kActivations);
  file.bind("relative_attention_num_buckets", config.buckets);
  file.bind("relative_attention_max_distance", config.farthest);
  file.bind("layer_norm_epsilon", config.norm_epsilon);
  file.bind("dropout_rate", config.dropout);
  for (const char* key : {"pad_token_id", "decoder_start_token_id"}) file.bind_token(key, config.start_token);
  file.bind_token("eos_token_id", config.end_token);
  for (const char* key : {"is_encoder_decoder", "tie_word_embeddings", "scale_decoder_outputs"})
    file.require(key, true);
  return config;
}

}  // namespace

T5 load_t5(const std::filesystem::path& folder, DType dtype) {
  return detail::load_stored(folder, [&](detail::StoredModel& stored) {
    const T5Config published{
        .vocabulary = 32128, .context = 512, .layers = 6, .heads = 8, .width = 512, .hidden = 2048};
    const T5Config config = bind_config(stored.config, published);
    stored.check_layers(config.layers);
    stored.drop(
        [](const std::string& name) { return name.ends_with("EncDecAttention.relative_attention_bias.weight"); });
    for (const char* alias : {"encoder.embed_tokens.weight", "decoder.embed_tokens.weight", "lm_head.weight"})
      stored.tie("shared.weight", alias);
    return T5(config, stored.builder(tensor_names(config), dtype));
  });
}

void save_model(const T5& model, const std::filesystem::path& folder) {
  detail::ConfigFile file;
  detail::save_stored(model, tensor_names(bind_config(file, model.config())), file, folder);
}

NamedTensors to_checkpoint_names(const T5Config& config, const NamedTensors& tensors) {
  return tensor_names(config).to_stored(tensors);
}

}  // namespace heed::nn
