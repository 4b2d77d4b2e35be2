#include <heed/nn/detail/stored_model.h>
#include <heed/nn/models/checkpoint.h>

namespace heed::nn {
namespace {

detail::TensorNames body_names(const BertConfig& config) {
  detail::TensorNames names;
  names.add({"bert.embeddings.word_embeddings.weight", {"bert.tokens.weight"}});
  names.add({"bert.embeddings.token_type_embeddings.weight", {"bert.segments.weight"}});
  if (config.positions == Positions::learned)
    names.add({"bert.embeddings.position_embeddings.weight", {"bert.positions.weight"}});
  names.add_module("bert.embeddings.LayerNorm", {"bert.embedding_norm"});
  for (int64_t i = 0; i < config.layers; ++i) {
    const std::string theirs = fmt::format("bert.encoder.layer.{}.", i), ours = fmt::format("bert.layers.{}.", i);
    names.add_module(theirs + "attention.self.query", {ours + "attention.query"});
    names.add_module(theirs + "attention.self.key", {ours + "attention.key"});
    names.add_module(theirs + "attention.self.value", {ours + "attention.value"});
    names.add_module(theirs + "attention.output.dense", {ours + "attention.output"});
    names.add_module(theirs + "attention.output.LayerNorm", {ours + "attend.norm"});
    names.add_module(theirs + "intermediate.dense", {ours + "feed_forward.up"});
    names.add_module(theirs + "output.dense", {ours + "feed_forward.down"});
    names.add_module(theirs + "output.LayerNorm", {ours + "transform.norm"});
  }
  if (config.norm == Norm::pre) names.add_module("bert.encoder.LayerNorm", {"bert.final_norm"});
  return names;
}

detail::TensorNames tensor_names(const BertConfig& config, ModelKind kind) {
  detail::TensorNames names = body_names(config);
  if (kind == ModelKind::bert_masked_lm) {
    names.add_module("cls.predictions.transform.dense", {"predictions.transform"});
    names.add_module("cls.predictions.transform.LayerNorm", {"predictions.norm"});
    names.add({"cls.predictions.bias", {"predictions.bias"}});
    return names;
  }
  if (kind == ModelKind::bert_classifier) names.add_module("bert.pooler.dense", {"pooler"});
  names.add_module("classifier", {"classifier"});
  return names;
}

BertConfig bind_config(detail::ConfigFile& file, BertConfig config, const std::string& architecture = "") {
  const detail::Family family{"bert", "heed-bert", Norm::post, Positions::learned};
  family.bind(file, architecture, config.norm, config.positions);
  file.bind("vocab_size", config.vocabulary);
  file.bind("max_position_embeddings", config.context);
  file.bind("num_hidden_layers", config.layers);
  file.bind("num_attention_heads", config.heads);
  file.bind("hidden_size", config.width);
  file.bind_size("intermediate_size", config.hidden, 4 * config.width);
  file.bind("type_vocab_size", config.segments);
  file.bind("hidden_act", config.activation, detail::kActivations);
  file.bind("layer_norm_eps", config.norm_epsilon);
  for (const char* key : {"attention_probs_dropout_prob", "hidden_dropout_prob"}) file.bind(key, config.dropout);
  file.bind_labels(config.labels);
  file.bind("heed_reads_pairs", config.reads_pairs);
  file.require<std::string>("position_embedding_type", "absolute");
  file.require("tie_word_embeddings", true);
  file.require("is_decoder", false);
  return config;
}

// Reads the configuration, and gives the tensors today's names.
BertConfig prepare(detail::StoredModel& stored, std::vector<std::string> usual_labels = {}) {
  BertConfig config = bind_config(stored.config, {.vocabulary = 30522,
                                                  .context = 512,
                                                  .layers = 12,
                                                  .heads = 12,
                                                  .width = 768,
                                                  .hidden = 3072,
                                                  .labels = std::move(usual_labels)});
  stored.check_layers(config.layers);
  for (auto& [name, tensor] : stored.tensors) {
    if (name.starts_with("embeddings.") || name.starts_with("encoder.") || name.starts_with("pooler."))
      name.insert(0, "bert.");
    if (name.ends_with("LayerNorm.gamma")) name.replace(name.rfind('.'), name.size(), ".weight");
    if (name.ends_with("LayerNorm.beta")) name.replace(name.rfind('.'), name.size(), ".bias");
  }
  stored.drop([](const std::string& name) {
    return name.ends_with(".position_ids") || name.starts_with("cls.seq_relationship.");
  });
  stored.tie("bert.embeddings.word_embeddings.weight", "cls.predictions.decoder.weight");
  stored.tie("cls.predictions.bias", "cls.predictions.decoder.bias");
  return config;
}

bool is_pooler(const std::string& name) { return name.starts_with("bert.pooler."); }

template <typename Model>
Model load_with_head(const std::filesystem::path& folder, DType dtype, ModelKind kind) {
  return detail::load_stored(folder, [&](detail::StoredModel& stored) {
    const BertConfig config =
        kind == ModelKind::bert_masked_lm ? prepare(stored) : prepare(stored, {"LABEL_0", "LABEL_1"});
    if (kind != ModelKind::bert_classifier) stored.drop(is_pooler);
    return Model(config, stored.builder(tensor_names(config, kind), dtype));
  });
}

template <typename Model>
void save_with_head(const Model& model, const std::filesystem::path& folder, ModelKind kind, const char* architecture) {
  detail::ConfigFile file;
  detail::save_stored(model, tensor_names(bind_config(file, model.config(), architecture), kind), file, folder);
}

}  // namespace

Bert load_bert(const std::filesystem::path& folder, DType dtype) {
  return detail::load_stored(folder, [&](detail::StoredModel& stored) {
    const BertConfig config = prepare(stored);
    stored.drop([](const std::string& name) { return !name.starts_with("bert.") || is_pooler(name); });
    return Bert(config, stored.builder(body_names(config), dtype) / "bert");
  });
}

BertMaskedLm load_bert_masked_lm(const std::filesystem::path& folder, DType dtype) {
  return load_with_head<BertMaskedLm>(folder, dtype, ModelKind::bert_masked_lm);
}

BertClassifier load_bert_classifier(const std::filesystem::path& folder, DType dtype) {
  return load_with_head<BertClassifier>(folder, dtype, ModelKind::bert_classifier);
}

BertTagger load_bert_tagger(const std::filesystem::path& folder, DType dtype) {
  return load_with_head<BertTagger>(folder, dtype, ModelKind::bert_tagger);
}

void save_model(const BertMaskedLm& model, const std::filesystem::path& folder) {
  save_with_head(model, folder, ModelKind::bert_masked_lm, "BertForMaskedLM");
}

void save_model(const BertClassifier& model, const std::filesystem::path& folder) {
  save_with_head(model, folder, ModelKind::bert_classifier, "BertForSequenceClassification");
}

void save_model(const BertTagger& model, const std::filesystem::path& folder) {
  save_with_head(model, folder, ModelKind::bert_tagger, "BertForTokenClassification");
}

NamedTensors to_checkpoint_names(const BertConfig& config, ModelKind kind, const NamedTensors& tensors) {
  return tensor_names(config, kind).to_stored(tensors);
}

}  // namespace heed::nn
