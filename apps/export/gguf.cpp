// The keys and the names of tensors that llama.cpp expects.
#include <heed/apps/export/gguf_file.h>
#include <heed/autograd/ops.h>
#include <heed/data/chat.h>
#include <heed/data/text/strings.h>
#include <heed/data/tokenizers/stored_files.h>
#include <heed/nn/families/config_keys.h>
#include <heed/nn/models/adapter_files.h>

namespace heed::gguf {
namespace {

constexpr std::pair<std::string_view, std::string_view> kTensorNames[] = {{"tokens", "token_embd"},
                                                                          {"final_norm", "output_norm"},
                                                                          {"output", "output"},
                                                                          {"attend.norm", "attn_norm"},
                                                                          {"attention.query", "attn_q"},
                                                                          {"attention.key", "attn_k"},
                                                                          {"attention.value", "attn_v"},
                                                                          {"attention.output", "attn_output"},
                                                                          {"attention.query_norm", "attn_q_norm"},
                                                                          {"attention.key_norm", "attn_k_norm"},
                                                                          {"transform.norm", "ffn_norm"},
                                                                          {"feed_forward.gate", "ffn_gate"},
                                                                          {"feed_forward.up", "ffn_up"},
                                                                          {"feed_forward.down", "ffn_down"}};

// layers.3.attention.query.weight is blk.3.attn_q.weight.
std::string gguf_name(std::string_view path) {
  constexpr std::string_view kLayers = "layers.";
  const size_t module = path.starts_with(kLayers) ? path.find('.', kLayers.size()) + 1 : 0, ending = path.rfind('.');
  const std::string block =
      module == 0 ? "" : fmt::format("blk.{}", path.substr(kLayers.size(), module - kLayers.size()));
  for (const auto& [ours, theirs] : kTensorNames)
    if (ours == path.substr(module, ending - module)) return fmt::format("{}{}{}", block, theirs, path.substr(ending));
  fail("GGUF has no place for the parameter {}", path);
}

// In a Llama, llama.cpp turns neighbours in a head, where `transformers` pairs its two halves.
Tensor halves_to_neighbours(const Tensor& rows, int64_t head_size) {
  std::vector<int32_t> order(rows.shape(0));
  for (int64_t row = 0; row < rows.shape(0); ++row)
    order[row] = static_cast<int32_t>(row - row % head_size + row % 2 * (head_size / 2) + row % head_size / 2);
  return lookup(rows, tensor(order));
}

void add_sizes(File& file, const nn::Config& config) {
  const auto add = [&](std::string_view key, auto value) {
    file.add_key(fmt::format("{}.{}", config.family->type, key), value);
  };
  const std::pair<std::string_view, int64_t> sizes[] = {
      {"vocab_size", config.vocabulary},
      {"block_count", config.layers},
      {"context_length", config.context},
      {"embedding_length", config.width},
      {"feed_forward_length", config.hidden_width()},
      {"attention.head_count", config.heads},
      {"attention.head_count_kv", config.key_width() / config.head_width()},
      {"attention.key_length", config.head_width()},
      {"attention.value_length", config.head_width()},
      {"rope.dimension_count", config.head_width()}};
  for (const auto& [key, size] : sizes) add(key, static_cast<uint32_t>(size));
  add("attention.layer_norm_rms_epsilon", static_cast<float>(config.norm_epsilon));
  add("rope.freq_base", static_cast<float>(config.rotary_base));
}

// llama.cpp reads no pattern, but knows some by name.
std::string pre_tokenizer_name(const Json& tokenizer) {
  const Json& stage = tokenizer["pre_tokenizer"];
  const std::vector<Json>& steps = stage["pretokenizers"].items;
  const auto pattern_for = [](std::string_view digits) {
    return fmt::format(
        R"((?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{{L}}\p{{N}}]?\p{{L}}+|{}| ?[^\s\p{{L}}\p{{N}}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+)",
        digits);
  };
  if (tokenizer["model"]["type"].scalar == "BPE" || !tokenizer["model"]["merges"].items.empty()) {
    if (stage["type"].scalar == "ByteLevel" && stage["add_prefix_space"].scalar == "false") return "gpt-2";
    if (steps.size() == 2 && steps[0]["individual_digits"].scalar == "true") return "smollm";
    if (steps.size() == 2 && steps[0]["pattern"]["Regex"].scalar == pattern_for(R"(\p{N})")) return "qwen2";
    if (steps.size() == 2 && steps[0]["pattern"]["Regex"].scalar == pattern_for(R"(\p{N}{1,3})")) return "llama-bpe";
  }
  fail(
      "llama.cpp has no tokenizer like this model's; heed exports the byte-level BPE of GPT-2, SmolLM2, Qwen and Llama "
      "3, and that of --tokenizer bpe");
}

void add_tokenizer(File& file, const data::Tokenizer& tokenizer, const nn::Config& config) {
  enum TokenType { normal = 1, control = 3, added = 4, unused = 5 };
  const data::TokenizerFiles files = tokenizer.to_files(config.context);
  const Json stored = Json::parse(files.tokenizer, "tokenizer.json", data::kMostVocabularyValues),
             roles = Json::parse(files.config);
  file.add_key("tokenizer.ggml.model", std::string("gpt2"));
  file.add_key("tokenizer.ggml.pre", pre_tokenizer_name(stored));

  std::vector<std::string> tokens;
  std::vector<int32_t> types;
  for (int32_t id = 0; id < config.vocabulary; ++id) {
    tokens.push_back(id < tokenizer.size() ? tokenizer.token(id) : fmt::format("[PAD{}]", id));
    types.push_back(id >= tokenizer.size() ? unused : tokenizer.is_special(id) ? control : normal);
  }
  for (const Json& token : stored["added_tokens"].items)
    if (const auto id = static_cast<size_t>(token["id"].number()); id < types.size() && types[id] == normal)
      types[id] = added;
  file.add_key("tokenizer.ggml.tokens", tokens);
  file.add_key("tokenizer.ggml.token_type", types);
  file.add_key("tokenizer.ggml.merges", transformed(stored["model"]["merges"].items, [](const Json& merge) {
                 return merge.items.empty() ? merge.scalar : merge.items[0].scalar + ' ' + merge.items[1].scalar;
               }));

  for (const auto& [ours, theirs] : {std::pair("bos", "bos"), {"eos", "eos"}, {"pad", "padding"}}) {
    const auto token = std::ranges::find(tokens, roles[fmt::format("{}_token", ours)].scalar);
    if (token != tokens.end())
      file.add_key(fmt::format("tokenizer.ggml.{}_token_id", theirs), static_cast<uint32_t>(token - tokens.begin()));
  }
  const std::vector<int32_t> frame = tokenizer.with_template(std::vector<int32_t>{-1});
  file.add_key("tokenizer.ggml.add_bos_token", frame.front() != -1);
  file.add_key("tokenizer.ggml.add_eos_token", frame.back() != -1);
  if (tokenizer.chat_template().empty()) return;
  file.add_key("tokenizer.chat_template", tokenizer.chat_template());
  try {
    file.add_key("tokenizer.ggml.eot_token_id", static_cast<uint32_t>(data::ChatTemplate(tokenizer).end_of_turn()));
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): llama.cpp may read a template that heed cannot
  }
}

}  // namespace

void check_family(const nn::Config& config) {
  if (!data::is_one_of(config.family->type, "llama qwen2 qwen3") || config.head != nn::HeadKind::next_token) {
    fail("heed exports the language models of Llama, Qwen2 and Qwen3 to GGUF, and this is a {} {}{}",
         config.family->title, traits_of(config.head).title,
         config.family == &nn::kGpt2 ? ". `train gpt --recipe modern` makes a Llama" : "");
  }
  if (nn::to_config_file(config).json()["model_type"].scalar != config.family->type ||
      config.activation != Activation::silu)
    fail("this {} has blocks that llama.cpp lacks, such as another norm, activation or kind of positions",
         config.family->title);
}

void save(const nn::Model& model, const data::Tokenizer& tokenizer, const std::filesystem::path& path, Type type) {
  const nn::Config& config = model.config();
  check_family(config);
  const NoGrad no_grad;
  File file;
  file.add_key("general.architecture", std::string(config.family->type));
  file.add_key("general.name", path.stem().string());
  file.add_key("general.file_type", type == Type::q8_0 ? 7U : static_cast<uint32_t>(type));
  file.add_key("general.quantization_version", 2U);
  add_sizes(file, config);
  add_tokenizer(file, tokenizer, config);

  if (config.rotary_scaling.factor != 1) {
    const Tensor speeds = nn::rotary_speeds(config.head_width(), config.rotary_base);
    file.add_tensor("rope_freqs.weight", speeds.shape(), Type::f32,
                    [&, speeds] { return speeds / nn::scaled_speeds(speeds, config.rotary_scaling); });
  }
  const NamedTensors parameters = model.parameters();
  for (const NamedTensor& parameter : parameters) {
    if (nn::is_of_adapter(parameter.name)) continue;
    const std::string name = gguf_name(parameter.name);
    const bool is_reordered =
        config.family == &nn::kLlama && (name.find(".attn_q.") != name.npos || name.find(".attn_k.") != name.npos);
    file.add_tensor(name, parameter.tensor.shape(), parameter.tensor.rank() == 2 ? type : Type::f32, [&, is_reordered] {
      const Tensor whole = nn::with_adapter_merged(parameter, parameters, model.lora());
      return is_reordered ? halves_to_neighbours(whole, config.head_width()) : whole;
    });
  }
  file.save(path);
}

}  // namespace heed::gguf
