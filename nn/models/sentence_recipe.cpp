#include <heed/autograd/io/files.h>
#include <heed/nn/families/config_file.h>
#include <heed/nn/models/sentence_recipe.h>

namespace heed::nn {
namespace {

constexpr Spelling<Pooling> kPoolingFlags[] = {{Pooling::mean, "pooling_mode_mean_tokens"},
                                               {Pooling::first, "pooling_mode_cls_token"},
                                               {Pooling::max, "pooling_mode_max_tokens"}};

// A file that is not there has no keys.
ConfigFile optional_config(const std::filesystem::path& file) {
  return std::filesystem::exists(file) ? ConfigFile(file) : ConfigFile::with_no_keys();
}

// Newer folders name the mode, and older ones have a flag for each.
Pooling read_pooling(ConfigFile file) {
  constexpr Spelling<Pooling> kModes[] = {{Pooling::mean, "mean"}, {Pooling::first, "cls"}, {Pooling::max, "max"}};
  Pooling pooling = Pooling::mean;
  if (file.has("pooling_mode")) {
    file.bind("pooling_mode", pooling, kModes);
    return pooling;
  }
  for (const char* flag :
       {"pooling_mode_mean_sqrt_len_tokens", "pooling_mode_weightedmean_tokens", "pooling_mode_lasttoken"})
    file.require(flag, false);
  std::string_view chosen;
  for (const auto& [mode, flag] : kPoolingFlags) {
    bool is_set = false;
    file.bind(std::string(flag), is_set);
    if (!is_set) continue;
    if (!chosen.empty()) fail("it pools in two ways, {} and {}, and heed implements one at a time", chosen, flag);
    pooling = mode;
    chosen = flag;
  }
  return pooling;
}

void read_modules(const std::filesystem::path& folder, SentenceRecipe& recipe) {
  constexpr std::string_view kOrder[] = {".Transformer", ".Pooling", ".Normalize"};
  std::vector<ConfigFile> modules = ConfigFile::list(folder / "modules.json");
  for (size_t i = 0; i < modules.size(); ++i) {
    std::string type, path;
    modules[i].bind("type", type);
    modules[i].bind("path", path);
    if (i >= std::size(kOrder) || !type.starts_with("sentence_transformers.") || !type.ends_with(kOrder[i]))
      fail("module {} of modules.json is \"{}\"; heed implements a Transformer, then Pooling, then perhaps Normalize",
           i, type);
    if (i == 0 && !path.empty())
      fail("modules.json puts the Transformer in \"{}\"; expected it in the folder itself", path);
    if (i != 1) continue;
    if (path == ".." || std::filesystem::path(path).filename() != path)
      fail("modules.json puts the Pooling in \"{}\"; expected the name of a folder beside it", path);
    recipe.pooling = read_pooling(ConfigFile(folder / path / "config.json"));
  }
  if (modules.size() < 2) fail("modules.json has no Pooling, so it gives no vector for a whole text");
  recipe.unit_length = modules.size() == std::size(kOrder);
}

}  // namespace

SentenceRecipe load_sentence_recipe(const std::filesystem::path& folder) try {
  SentenceRecipe recipe;
  if (!std::filesystem::exists(folder / "modules.json")) return recipe;
  read_modules(folder, recipe);

  ConfigFile reading = optional_config(folder / "sentence_bert_config.json");
  reading.bind("do_lower_case", recipe.lowercase);
  // Newer folders leave the length to the tokenizer, where 1e30 stands for no limit.
  double limit = INT32_MAX;
  optional_config(folder / "tokenizer_config.json").bind("model_max_length", limit);
  reading.bind("max_seq_length", limit);
  if (limit < 1) fail("expected max_seq_length to be at least 1, got {}", limit);
  if (limit < INT32_MAX) recipe.max_tokens = static_cast<int64_t>(limit);

  const ConfigFile whole = optional_config(folder / "config_sentence_transformers.json");
  for (const char* key : {"default_prompt_name", "truncate_dim"}) {
    if (whole.has(key)) fail("config_sentence_transformers.json has a {}, which heed does not implement", key);
  }
  return recipe;
} catch (const Error& error) {
  fail("cannot make sentence vectors as {} asks: {}", folder.string(), error.what());
}

// In the older spelling, which every version of `sentence-transformers` reads.
void save_sentence_recipe(const SentenceRecipe& recipe, int64_t width, const std::filesystem::path& folder) {
  std::vector<Json> modules;
  const auto add = [&](const char* type, const char* path) {
    modules.push_back(Json::object({{"idx", modules.size()},
                                    {"name", std::to_string(modules.size())},
                                    {"path", path},
                                    {"type", fmt::format("sentence_transformers.models.{}", type)}}));
  };
  add("Transformer", ""), add("Pooling", "1_Pooling");
  if (recipe.unit_length) add("Normalize", "2_Normalize");
  Json pooling = Json::object({{"word_embedding_dimension", width}});
  for (const auto& [mode, flag] : kPoolingFlags) pooling.add(flag, mode == recipe.pooling);
  Json reading = Json::object({{"do_lower_case", recipe.lowercase}});
  if (recipe.max_tokens < INT32_MAX) reading.add("max_seq_length", recipe.max_tokens);

  std::filesystem::create_directories(folder / "1_Pooling");
  replace_file(folder / "1_Pooling/config.json", pooling.indented());
  replace_file(folder / "sentence_bert_config.json", reading.indented());
  replace_file(folder / "modules.json", Json::array(modules).indented());
}

}  // namespace heed::nn
