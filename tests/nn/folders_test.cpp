// Folders as the hub has them: in shards, with old names, with files for sentence vectors, or with what heed refuses.
#include <heed/nn/nn.h>

#include "nn/small_models.h"
#include "support/check.h"

#include <nlohmann/json.hpp>

using namespace heed;
using namespace heed::nn;
using namespace heed::test;

namespace {

using nlohmann::json;

// A copy of a model of tests/fixtures, to be changed.
struct HubFolder : ScratchFolder {
  explicit HubFolder(const std::string& fixture) {
    std::filesystem::copy(HEED_TESTS_DIR "/fixtures/" + fixture, path());
    tensors = load_safetensors(path() / "model.safetensors").tensors;
  }

  void write(const std::string& name, const json& contents) const {
    std::filesystem::create_directories((path() / name).parent_path());
    replace_file(path() / name, contents.dump());
  }
  void set(const std::string& key, const json& value) const {
    json config = json::parse(read_file(path() / "config.json"));
    config[key] = value;
    write("config.json", config);
  }
  void save() const { save_safetensors(path() / "model.safetensors", {tensors}); }

  // Two shards in place of the one file. Gives the index's weight_map.
  json shard() const {
    json map;
    for (size_t part = 0; part < 2; ++part) {
      const std::string file = fmt::format("part-{}.safetensors", part);
      NamedTensors some;
      for (size_t i = part; i < tensors.size(); i += 2) {
        some.push_back(tensors[i]);
        map[tensors[i].name] = file;
      }
      save_safetensors(path() / file, {some});
    }
    std::filesystem::remove(path() / "model.safetensors");
    write_index(map);
    return map;
  }
  void write_index(const json& map) const { write("model.safetensors.index.json", {{"weight_map", map}}); }

  void write_modules(const std::vector<std::string>& types, const std::string& pooling_path = "1_Pooling") const {
    json modules = json::array();
    for (const std::string& type : types)
      modules.push_back(
          {{"type", "sentence_transformers.models." + type}, {"path", type == "Pooling" ? pooling_path : ""}});
    write("modules.json", modules);
  }

  NamedTensors tensors;
};

}  // namespace

TEST_CASE("shards load as the whole file does, through links too") {
  const HubFolder folder("roberta");
  const Tokens text = random_tokens({5, 3});
  const Tensor expected = load_model(folder.path())(text);
  folder.shard();
  const ScratchFolder blobs;
  std::filesystem::rename(folder / "part-0.safetensors", blobs / "0a1b");
  std::filesystem::create_symlink(blobs / "0a1b", folder / "part-0.safetensors");
  CHECK(distance(load_model(folder.path())(text), expected) == 0);
}

TEST_CASE("an index that leaves its folder, or does not fit its shards, is refused") {
  const HubFolder folder("bert");
  json map = folder.shard();
  const auto load = [&] { load_body(folder.path()); };
  const std::string first = folder.tensors[0].name;
  for (const std::string& shard : {std::string("../part-0.safetensors"), (folder / "part-0.safetensors").string(),
                                   std::string("sub/part-0.safetensors"), std::string(".."), std::string("part.bin")}) {
    map[first] = shard;
    folder.write_index(map);
    check_error(load, {shard, "same folder"});
  }
  map[first] = "part-1.safetensors";
  folder.write_index(map);
  check_error(load, {first, "not of one model"});
  map[first] = "lost.safetensors";
  folder.write_index(map);
  check_error(load, {"lost.safetensors", "No such file"});
  folder.write_index({1, 2});
  check_error(load, {"index.json", "weight_map"});
}

TEST_CASE("a BERT in the layout of 2018 is the same model") {
  HubFolder folder("bert");
  const Tokens text = random_tokens({5, 3});
  const Tensor expected = load_model(folder.path())(text);
  for (auto& [name, tensor] : folder.tensors) {
    if (name.find("LayerNorm") != std::string::npos)
      name = name.substr(0, name.rfind('.')) + (name.ends_with("bias") ? ".beta" : ".gamma");
  }
  const Tensor pooler = normal({18, 18});
  folder.tensors.insert(folder.tensors.end(), {{"cls.predictions.decoder.weight",
                                                find_tensor(folder.tensors, "bert.embeddings.word_embeddings.weight")},
                                               {"bert.embeddings.position_ids", arange(12)},
                                               {"bert.pooler.dense.weight", pooler},
                                               {"bert.pooler.dense.bias", ones({18})},
                                               {"cls.seq_relationship.weight", ones({2, 18})}});
  folder.save();
  folder.set("architectures", json::array({"BertForPreTraining"}));
  CHECK(stored_head(folder.path()) == HeadKind::masked_token);
  CHECK(distance(load_model(folder.path())(text), expected) == 0);
  CHECK(
      distance(find_tensor(load_model(folder.path(), {HeadKind::classifier, {"x", "y"}}).parameters(), "pooler.weight"),
               pooler) == 0);
}

TEST_CASE("training a loaded model changes neither its folder nor another model from it") {
  const HubFolder folder("distilbert_tagger");
  const std::string bytes = read_file(folder / "model.safetensors");
  const Tokens text = random_tokens({5});
  const Model changed = load_model(folder.path()), other = load_model(folder.path());
  const Tensor before = other(text);
  for (const NamedTensor& parameter : changed.parameters()) parameter.tensor.assign(scalar(0));
  CHECK(length(changed(text)) == 0);
  CHECK(distance(other(text), before) == 0);
  CHECK(read_file(folder / "model.safetensors") == bytes);
}

TEST_CASE("a setting that heed does not implement is refused by name") {
  const std::vector<std::tuple<std::string, json, std::string>> settings = {
      {"model_type", "deberta-v2", "deberta-v2"},
      {"architectures", json::array({"XLMRobertaForQuestionAnswering"}), "XLMRobertaForQuestionAnswering"},
      {"position_embedding_type", "relative_key", "relative_key"},
      {"is_decoder", true, "is_decoder"},
      {"add_cross_attention", true, "add_cross_attention"},
      {"hidden_act", "mish", "mish"},
      {"problem_type", "ranking", "ranking"},
      {"problem_type", "regression", "regression"},
      {"id2label", {{"0", "score"}}, "calls for [1, 18]"},
      {"quantization_config", {{"bits", 4}}, "quantization_config"},
      {"auto_map", {{"AutoModel", "own.Model"}}, "auto_map"},
      {"pad_token_id", nullptr, "pad_token_id"},
      {"pad_token_id", 2147483647, "pad_token_id"},
      {"max_position_embeddings", 2, "max_position_embeddings"},
      {"intermediate_size", 0, "intermediate"}};
  for (const auto& [key, value, words] : settings) {
    const HubFolder folder("xlm_roberta_classifier");
    folder.set(key, value);
    check_error([&] { load_model(folder.path()); }, {words});
  }
  const HubFolder untied("distilbert");
  untied.set("tie_word_embeddings", false);
  check_error([&] { load_model(untied.path()); }, {"tie_word_embeddings"});
}

TEST_CASE("a Llama or a ModernBERT with a setting that heed does not implement is refused by name") {
  const json yarn = {{"rope_type", "yarn"}, {"factor", 2.0}};
  const std::vector<std::tuple<std::string, std::string, json, std::string>> settings = {
      {"qwen3", "use_sliding_window", true, "use_sliding_window"},
      {"llama", "rope_scaling", {{"rope_type", "llama3"}, {"factor", 0}}, "a factor above 0"},
      {"llama", "rope_parameters", yarn, "yarn"},
      {"llama", "rope_scaling", {{"type", "linear"}, {"factor", 2.0}}, "rope scaling"},
      {"llama", "rope_parameters", {{"partial_rotary_factor", 0.5}}, "partial_rotary_factor"},
      {"llama", "rope_parameters", {{"rope_theta", -1.0}}, "above 0"},
      {"llama", "rope_parameters", 3, "rope_parameters"},
      {"llama", "mlp_bias", true, "mlp_bias"},
      {"llama", "architectures", json::array({"LlamaForQuestionAnswering"}), "LlamaForQuestionAnswering"},
      {"modernbert", "layer_types", {"sliding_attention", "full_attention"}, "every n-th layer"},
      {"modernbert", "rope_parameters", {{"full_attention", yarn}}, "yarn"},
      {"modernbert", "classifier_bias", true, "classifier_bias"},
      {"modernbert", "classifier_activation", "relu", "classifier_activation"},
      {"modernbert", "decoder_bias", false, "decoder_bias"},
      {"modernbert", "tie_word_embeddings", false, "tie_word_embeddings"},
      {"modernbert_classifier", "classifier_pooling", "max", "classifier_pooling"}};
  for (const auto& [fixture, key, value, words] : settings) {
    const HubFolder folder(fixture);
    folder.set(key, value);
    check_error([&] { load_model(folder.path()); }, {words});
  }
}

TEST_CASE("a Llama and a ModernBERT are read with their older keys, and with no prefix") {
  const Tokens text = random_tokens({5, 3});
  HubFolder llama("llama"), bert("modernbert_classifier");
  const Tensor logits = load_model(llama.path())(text.ids), vectors = load_body(bert.path())(text);
  llama.tensors.push_back({"model.layers.0.self_attn.rotary_emb.inv_freq", ones({4})});
  for (HubFolder* folder : {&llama, &bert}) {
    folder->set("rope_parameters", nullptr);
    for (auto& [name, tensor] : folder->tensors) name.erase(0, name.starts_with("model.") ? 6 : 0);
    folder->save();
  }
  llama.set("rope_theta", 50);
  bert.set("global_rope_theta", 50);
  bert.set("layer_types", nullptr);
  bert.set("global_attn_every_n_layers", 1);
  CHECK(distance(load_model(llama.path())(text.ids), logits) == 0);
  CHECK(distance(load_body(bert.path())(text), vectors) == 0);
}

TEST_CASE("a writer with code of its own is refused, and the common key for heads overrides a family's own") {
  const HubFolder folder("gpt2");
  REQUIRE(load_model(folder.path()).config().heads > 1);
  folder.set("num_attention_heads", 1);
  CHECK(load_model(folder.path()).config().heads == 1);
  folder.set("auto_map", {{"AutoModel", "own.Model"}});
  check_error([&] { load_model(folder.path()); }, {"auto_map"});
}

TEST_CASE("a Git LFS pointer in place of a file is named") {
  const HubFolder folder("bert");
  for (const char* name : {"model.safetensors", "config.json"}) {
    replace_file(folder / name, "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 90868376\n");
    check_error([&] { load_body(folder.path()); }, {name, "git lfs pull"});
  }
}

TEST_CASE("pickled weights, and whole numbers for weights, are refused") {
  HubFolder folder("bert");
  folder.tensors.back().tensor = cast(folder.tensors.back().tensor, DType::i32);
  folder.save();
  check_error([&] { load_model(folder.path()); }, {folder.tensors.back().name, "whole numbers"});
  std::filesystem::rename(folder / "model.safetensors", folder / "pytorch_model.bin");
  check_error([&] { load_body(folder.path()); }, {"pytorch_model.bin", "pickled", "save_pretrained"});
}

TEST_CASE("a folder's recipe for sentence vectors is read in its old form and its new") {
  const HubFolder folder("bert");
  SentenceRecipe recipe = load_sentence_recipe(folder.path());
  CHECK((recipe.pooling == Pooling::mean && !recipe.unit_length && !recipe.lowercase));

  folder.write_modules({"Transformer", "Pooling"});
  folder.write("1_Pooling/config.json", {{"pooling_mode", "max"}});
  folder.write("tokenizer_config.json", {{"model_max_length", 1e30}});
  recipe = load_sentence_recipe(folder.path());
  CHECK((recipe.pooling == Pooling::max && !recipe.unit_length && recipe.max_tokens == INT64_MAX));
  folder.write("tokenizer_config.json", {{"model_max_length", 9}});
  CHECK(load_sentence_recipe(folder.path()).max_tokens == 9);

  folder.write_modules({"Transformer", "Pooling", "Normalize"});
  folder.write("1_Pooling/config.json", {{"pooling_mode_cls_token", true}, {"pooling_mode_mean_tokens", false}});
  folder.write("sentence_bert_config.json", {{"max_seq_length", 7}, {"do_lower_case", true}});
  recipe = load_sentence_recipe(folder.path());
  CHECK((recipe.pooling == Pooling::first && recipe.unit_length && recipe.lowercase && recipe.max_tokens == 7));
}

TEST_CASE("a recipe for sentence vectors that heed does not implement is refused by name") {
  const HubFolder folder("bert");
  const auto refused_with = [&](const std::string& words) {
    check_error([&] { load_sentence_recipe(folder.path()); }, {words});
  };
  folder.write_modules({"Transformer", "Pooling"});
  refused_with("1_Pooling/config.json");
  folder.write("1_Pooling/config.json", {{"pooling_mode", "lasttoken"}});
  refused_with("lasttoken");
  folder.write("1_Pooling/config.json", {{"pooling_mode_weightedmean_tokens", true}});
  refused_with("weightedmean");
  folder.write("1_Pooling/config.json", {{"pooling_mode_cls_token", true}, {"pooling_mode_max_tokens", true}});
  refused_with("two ways");
  folder.write("1_Pooling/config.json", json::object());
  folder.write("config_sentence_transformers.json", {{"default_prompt_name", "query"}});
  refused_with("default_prompt_name");
  folder.write_modules({"Transformer", "Pooling", "Dense", "Normalize"});
  refused_with("Dense");
  folder.write_modules({"Transformer", "Pooling"}, "../1_Pooling");
  refused_with("../1_Pooling");
  folder.write_modules({"Transformer"});
  refused_with("no Pooling");
}
