#include <heed/nn/families/config_keys.h>

#include <fmt/ranges.h>

namespace heed::nn {
namespace {

const Family& family_of(ConfigFile& file) {
  std::string type;
  file.bind("model_type", type);
  return find_family(type);
}

std::string architecture_of(const Family& family, HeadKind head) {
  Config config(family);
  config.head = head;
  const std::string own = family.head(config).architecture;
  return own.empty() ? fmt::format("{}{}", family.class_name, traits_of(head).architecture) : own;
}

void bind_stock_keys(ConfigFile& file, Config& config) {
  file.bind("vocab_size", config.vocabulary);
  file.bind_token("pad_token_id", config.pad_token);
  if (config.body() == BodyKind::encoder && config.pad_token >= config.vocabulary)
    fail("pad_token_id is {}, but there are only {} tokens", config.pad_token, config.vocabulary);
  config.family->keys(file, config);
  if (config.body() == BodyKind::encoder_decoder) file.require("is_encoder_decoder", true);
  if (config.body() != BodyKind::encoder) return;
  file.require<std::string>("position_embedding_type", "absolute");
  for (const char* key : {"is_decoder", "add_cross_attention"}) file.require(key, false);
}

void bind_head_keys(ConfigFile& file, Config& config) {
  if (config.head == HeadKind::masked_token) file.require("tie_word_embeddings", true);
  if (config.head == HeadKind::none || traits_of(config.head).scores_tokens) return;
  if (file.is_read()) config.labels = numbered_labels(2);
  file.bind_labels(config.labels);
  if (config.head == HeadKind::tagger) {
    file.bind("heed_cuts_words", config.cuts_words);
    file.bind("heed_inner_marks", config.inner_marks);
  }
  if (config.head != HeadKind::classifier) return;
  constexpr Spelling<ProblemType> kProblems[] = {{ProblemType::single, "single_label_classification"},
                                                 {ProblemType::multi, "multi_label_classification"},
                                                 {ProblemType::regression, "regression"}};
  if (file.is_read() && config.labels.size() == 1) config.problem = ProblemType::regression;
  file.bind("problem_type", config.problem, kProblems);
  if (file.has("heed_reads_pairs") || config.reads_pairs) {
    bool reads_pairs = config.reads_pairs.value_or(false);
    file.bind("heed_reads_pairs", reads_pairs);
    config.reads_pairs = reads_pairs;
  }
}

void bind_llama3_scaling(ConfigFile& file, RotaryScaling& scaling) {
  file.bind("factor", scaling.factor);
  file.bind("low_freq_factor", scaling.slow_turns);
  file.bind("high_freq_factor", scaling.fast_turns);
  file.bind("original_max_position_embeddings", scaling.first_context);
  if (!(scaling.factor > 0 && scaling.fast_turns > scaling.slow_turns))
    fail("expected rope scaling to have a factor above 0, and high_freq_factor above low_freq_factor");
}

// Every option of the architecture, whether or not a family has a key for it.
ConfigFile& bind_own_keys(ConfigFile& file, Config& config) {
  constexpr Spelling<NormKind> kNormKinds[] = {
      {NormKind::layer, "layer"}, {NormKind::unshifted, "unshifted"}, {NormKind::rms, "rms"}, {NormKind::none, "none"}};
  file.bind("norm", config.norm, kNorms);
  file.bind("norm_kind", config.norm_kind, kNormKinds);
  file.bind("norm_epsilon", config.norm_epsilon);
  file.bind("positions", config.positions, kPositions);
  file.bind("rotary_base", config.rotary_base);
  file.bind("type_vocab_size", config.segments);
  file.bind_size("head_size", config.head_size, config.head_width());
  file.bind_size("key_heads", config.key_heads, config.heads);
  file.bind("window", config.window);
  file.bind_if_not("score_scale", config.score_scale, 0);
  file.bind("scales_by_depth", config.scales_by_depth);
  file.bind("scales_tokens", config.scales_tokens);
  file.bind("scales_output", config.scales_output);
  file.bind("gated", config.gated);
  file.bind("bias", config.bias);
  file.bind("query_key_value_bias", config.query_key_value_bias);
  file.bind("norms_heads", config.norms_heads);
  file.bind("adds_distances", config.adds_distances);
  file.bind("global_every", config.global_every);
  if (config.global_every > 1)
    file.bind("local_window", config.local_window), file.bind("local_rotary_base", config.local_rotary_base);
  if (config.head == HeadKind::classifier) file.bind("classifies_by_mean", config.classifies_by_mean);
  if (config.rotary_scaling.factor != 1 || file.has("factor")) bind_llama3_scaling(file, config.rotary_scaling);
  return file;
}

std::string own_keys_of(Config config) {
  ConfigFile file;
  return bind_own_keys(file, config).json().text();
}

}  // namespace

HeadKind stored_head(ConfigFile& file) {
  const Family& family = family_of(file);
  std::vector<std::string> architectures, known;
  file.bind("architectures", architectures);
  if (architectures.empty()) return Config(family).head;
  for (int i = 0; i < std::ssize(kHeads); ++i) {
    const auto head = static_cast<HeadKind>(i);
    if (kHeads[i].suits(family.body) && known.emplace_back(architecture_of(family, head)) == architectures[0])
      return head;
  }
  // A decoder's head is its own token table, so one that was stored without a head can write.
  for (const char* ending : {family.body == BodyKind::encoder ? "ForPreTraining" : "Model", "WithLMHeadModel"})
    if (architectures[0] == fmt::format("{}{}", family.class_name, ending)) return Config(family).head;
  fail("the architecture is {}, which heed does not implement; expected one of {}", architectures[0],
       fmt::join(known, ", "));
}

Config read_config(ConfigFile file, std::optional<HeadKind> head) {
  Config config(family_of(file));
  const HeadKind stored = stored_head(file);
  if (file.has("auto_map")) fail("its auto_map calls for the model's own Python code, which heed cannot run");
  config.head = head.value_or(stored);
  config.family->published(config);
  bind_stock_keys(file, config);
  if (config.head == stored) bind_head_keys(file, config);
  std::string type;
  file.bind("model_type", type);
  if (type != config.family->type) bind_own_keys(file, config);
  if (!traits_of(config.head).scores_tokens) config.tied = true;  // it has no table for logits
  return config;
}

ConfigFile to_config_file(const Config& config) {
  const Family& family = *config.family;
  Config written = config;
  ConfigFile file;
  file.tell("model_type", std::string(family.type));
  file.tell("architectures", std::vector{architecture_of(family, config.head)});
  bind_stock_keys(file, written);
  bind_head_keys(file, written);
  if (own_keys_of(read_config(ConfigFile(file.json()))) == own_keys_of(config)) return file;
  file.tell("model_type", own_type_of(family));
  return bind_own_keys(file, written);
}

void bind_biases(ConfigFile& file, const std::vector<std::string>& keys, bool& bias) {
  const bool if_absent = bias;
  file.bind(keys.front(), bias);
  for (const std::string& key : keys) {
    bool other = if_absent;
    file.bind(key, other);
    if (other != bias) fail("{} is {} but {} is {}, which heed does not implement", keys.front(), bias, key, other);
  }
}

void bind_rotary_base(ConfigFile& file, const std::string& key, double& base, const std::string& layer_type,
                      RotaryScaling* scaling) {
  file.bind(key, base);
  if (!file.is_read()) {
    if (!scaling || scaling->factor == 1) return;
    ConfigFile rope;
    rope.tell<std::string>("rope_type", "llama3");
    bind_llama3_scaling(rope, *scaling);
    return file.set_object("rope_scaling", rope);
  }
  const ConfigFile parameters = file.object("rope_parameters");
  file.require("partial_rotary_factor", 1.0);
  for (ConfigFile rope :
       {layer_type.empty() ? parameters : parameters.object(layer_type), file.object("rope_scaling")}) {
    for (const char* kind : {"rope_type", "type"}) {
      const bool is_llama3 = scaling && rope.json()[kind].scalar == "llama3";
      is_llama3 ? bind_llama3_scaling(rope, *scaling) : rope.require<std::string>(kind, "default", "rope scaling");
    }
    rope.require("partial_rotary_factor", 1.0);
    rope.bind("rope_theta", base);
  }
}

}  // namespace heed::nn
