// What AutoTokenizer of `transformers` makes of a folder. A family's class builds its usual stages round the
// vocabulary, from tokenizer_config.json, as in version 5. Any other stage of tokenizer.json stays, as in version 4:
// the model was trained with it.
#include <heed/autograd/error.h>
#include <heed/data/text.h>
#include <heed/data/tokenizers/files.h>
#include <heed/data/tokenizers/wordpiece.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <unordered_map>

namespace heed::data {
namespace {

enum class Recipe { as_stored, bert, gpt2, roberta, xlm_roberta, t5 };

struct TokenizerClass {
  std::string_view name;  // "Fast" may follow it
  std::string_view model_type;
  Recipe recipe;
};

constexpr std::array<TokenizerClass, 11> kTokenizerClasses = {{
    {"PreTrainedTokenizer", "", Recipe::as_stored},
    {"TokenizersBackend", "", Recipe::as_stored},
    {"Qwen2Tokenizer", "qwen2", Recipe::as_stored},
    {"MPNetTokenizer", "mpnet", Recipe::as_stored},
    {"BertTokenizer", "bert", Recipe::bert},
    {"DistilBertTokenizer", "distilbert", Recipe::bert},
    {"GPT2Tokenizer", "gpt2", Recipe::gpt2},
    {"RobertaTokenizer", "roberta", Recipe::roberta},
    {"BartTokenizer", "bart", Recipe::roberta},
    {"XLMRobertaTokenizer", "xlm-roberta", Recipe::xlm_roberta},
    {"T5Tokenizer", "t5", Recipe::t5},
}};

constexpr std::array<std::string_view, 7> kRoles = {"bos_token", "eos_token", "unk_token", "sep_token",
                                                    "pad_token", "cls_token", "mask_token"};

std::array<std::string_view, kRoles.size()> usual_tokens(Recipe recipe) {
  switch (recipe) {
    case Recipe::as_stored: return {};
    case Recipe::bert: return {"", "", kBertUnknownToken, kSepToken, kBertPadToken, kClsToken, kMaskToken};
    case Recipe::gpt2: return {kEndToken, kEndToken, kEndToken};
    case Recipe::t5: return {"", kT5EndToken, kUnknownToken, "", kT5PadToken};
    default: return {"<s>", "</s>", "<unk>", "</s>", "<pad>", "<s>", "<mask>"};
  }
}

// An added token as tokenizer.json lists it, from its content alone or from an object that may lack any flag.
Json added_token(const JsonView& given, bool special) {
  const auto flag = [&](std::string_view key, bool otherwise) {
    return given.is(Json::Kind::object) ? given[key].flag_or(otherwise) : otherwise;
  };
  special = special || flag("special", false);
  return write_added_token({}, content_of(given),
                           {{"single_word", flag("single_word", false)},
                            {"lstrip", flag("lstrip", false)},
                            {"rstrip", flag("rstrip", false)},
                            {"normalized", flag("normalized", !special)},
                            {"special", special}});
}

class Describer {
 public:
  explicit Describer(const StoredFiles& files) : files_(files) {}

  Description describe() && {
    config_ = parse(TokenizerFiles::kConfigName);
    in_config([&] { choose_class(); });
    read_vocabulary();
    if (recipe_ != Recipe::as_stored) naming_file(path_, [&] { rebuild_model(); });
    in_config([&] { name_roles(); });
    collect_added_tokens();
    if (recipe_ != Recipe::as_stored) in_config([&] { rebuild_stages(); });
    return {std::move(tokenizer_), std::move(config_), path_, recipe_ == Recipe::as_stored && !changed_added_};
  }

 private:
  // An absent file reads as an empty object.
  Json parse(std::string_view name) const {
    Json file = Json::object({});
    if (!files_.has(name)) return file;
    naming_file(files_.path(name), [&] {
      file = Json::parse(files_.contents(name), "the file",
                         holds_vocabulary(name) ? kMostVocabularyValues : kMostSettingsValues);
      JsonView(file).object();
    });
    return file;
  }
  std::vector<std::string> lines(std::string_view name) const {
    const std::string text =
        decode_text(files_.contents(name), files_.path(name), kDefaultEncoding, TextForm::as_written);
    if (std::count(text.begin(), text.end(), '\n') > kMostVocabularyValues)
      fail("{} has more than {} lines, the most that heed reads", files_.path(name), kMostVocabularyValues);
    return split_lines(text);
  }
  void in_config(const std::function<void()>& read) const {
    naming_file(files_.path(TokenizerFiles::kConfigName), read);
  }
  JsonView setting(std::string_view key) const { return JsonView(config_)[key]; }
  std::string role(std::string_view key) const { return content_of(setting(key)); }

  void choose_class() {
    const Json model = parse(kModelConfigName);
    if (!setting("auto_map").absent()) setting("auto_map").refuse();  // a tokenizer of the repository's own code
    if (setting("tokenizer_class").absent()) config_.set("tokenizer_class", model["tokenizer_class"]);
    const JsonView name = setting("tokenizer_class");
    const auto* found = std::ranges::find_if(kTokenizerClasses, [&](const TokenizerClass& one) {
      if (name.absent()) return one.model_type == model["model_type"].scalar;
      return name.string() == one.name || name.string() == fmt::format("{}Fast", one.name);
    });
    if (found == kTokenizerClasses.end() && !name.absent()) name.refuse();
    if (found == kTokenizerClasses.end()) return;
    recipe_ = found->recipe;
    class_name_ = found->name;
    if (found->model_type == "distilbert" && setting("model_input_names").absent()) {
      config_.set("model_input_names", Json::array({"input_ids", "attention_mask"}));
    }
  }

  Json& start_model(const char* type) {
    tokenizer_.add("version", "1.0");
    return tokenizer_.add("model", Json::object({{"type", type}}));
  }

  void read_vocabulary() {
    const bool bytes = recipe_ == Recipe::gpt2 || recipe_ == Recipe::roberta;
    if (files_.has(TokenizerFiles::kTokenizerName)) {
      path_ = files_.path(TokenizerFiles::kTokenizerName);
      tokenizer_ = parse(TokenizerFiles::kTokenizerName);
    } else if (recipe_ == Recipe::bert && files_.has(kWordPiecesName)) {
      path_ = files_.path(kWordPiecesName);
      Json& vocabulary = start_model("WordPiece").add("vocab", Json::object({}));
      for (const std::string& line : lines(kWordPiecesName)) vocabulary.add(trim_end(line), vocabulary.items.size());
    } else if (bytes && files_.has(kByteTokensName) && files_.has(kMergesName)) {
      path_ = fmt::format("{} and {}", files_.path(kByteTokensName), kMergesName);
      Json& model = start_model("BPE");
      model.add("vocab", parse(kByteTokensName));
      std::vector<Json>& merges = model.add("merges", Json::array()).items;
      for (const std::string& line : lines(kMergesName)) {
        if (!line.empty() && !line.starts_with("#version")) merges.emplace_back(line);
      }
      in_config([&] {
        for (const char* option : {"add_bos_token", "add_eos_token"}) setting(option).allow({false});
      });
    } else {
      fail("{}: no such file. {}", files_.path(TokenizerFiles::kTokenizerName),
           recipe_ == Recipe::bert        ? "Nor is there a vocab.txt"
           : bytes                        ? "Nor are there both vocab.json and merges.txt"
           : recipe_ == Recipe::as_stored ? "Older files such as vocab.txt need a config.json that names a known family"
                                          : "heed does not read SentencePiece's own .model file; in Python, "
                                            "AutoTokenizer's save_pretrained converts it");
    }
  }

  void rebuild_model() {
    const bool unigram = recipe_ == Recipe::t5 || recipe_ == Recipe::xlm_roberta;
    const ModelType wanted = unigram                   ? ModelType::unigram
                             : recipe_ == Recipe::bert ? ModelType::word_piece
                                                       : ModelType::bpe;
    if (read_model_type(JsonView(tokenizer_)["model"]) != wanted) {
      fail(
          "the folder asks for a {}, but this is another kind of tokenizer. Set tokenizer_class in {} to "
          "PreTrainedTokenizerFast",
          class_name_, TokenizerFiles::kConfigName);
    }
    Json model = Json::object({{"type", unigram ? "Unigram" : wanted == ModelType::bpe ? "BPE" : "WordPiece"}});
    if (unigram) model.add("unk_id", recipe_ == Recipe::t5 ? 2 : 3);
    if (wanted == ModelType::word_piece) {
      model.add("continuing_subword_prefix", kContinuation);
      model.add("max_input_chars_per_word", kLongestWord);
    }
    std::vector<Json>& stored = tokenizer_.member("model").items;
    constexpr size_t kMostKeys = 100;
    JsonView(tokenizer_)["model"].limit(stored.size(), kMostKeys, "keys");
    for (Json& part : stored) {
      const std::string key = part.key;
      if (!part.is_null()) model.set(key, std::move(part));
    }
    tokenizer_.set("model", std::move(model));
  }

  // A folder that has no added_tokens_decoder is older, and keeps these things in files of their own.
  bool is_older() const { return setting("added_tokens_decoder").absent(); }

  void name_roles() {
    if (is_older()) {
      constexpr size_t kMostRoles = 100;
      const Json roles = parse(kSpecialTokensName);
      JsonView(roles, std::string(kSpecialTokensName)).limit(roles.items.size(), kMostRoles, "keys");
      for (const Json& named : roles.items) config_.set(named.key, named);
    }
    const auto usual = usual_tokens(recipe_);
    for (size_t i = 0; i < kRoles.size(); ++i) {
      if (setting(kRoles[i]).absent() && !usual[i].empty()) config_.set(kRoles[i], usual[i]);
    }
  }

  // Replaces an earlier token of the same content.
  void add(Json token) {
    const auto [place, is_new] = places_.try_emplace(token["content"].scalar, added_.size());
    (is_new ? added_.emplace_back() : added_[place->second]) = std::move(token);
    if (added_.size() > kMostAddedTokens)
      fail("there are more than {} added tokens, the most that heed reads", kMostAddedTokens);
  }

  void add_special(const JsonView& given) {
    if (!places_.contains(content_of(given))) add(added_token(given, /*special=*/true));
  }

  void add_configured_tokens() {
    if (!is_older()) {
      const JsonView decoder = setting("added_tokens_decoder");
      for (const Json& entry : decoder.object()) {
        Json token = added_token(decoder.item(entry), /*special=*/false);
        Json id = entry.key;
        id.kind = Json::Kind::number;
        token.set("id", decoder.item(id).id());
        add(std::move(token));
      }
    }
    for (const std::string_view key : kRoles) {
      if (setting(key).absent()) continue;
      add_special(setting(key));
      added_[places_[role(key)]].set("special", true);
    }
    for (const char* key : {"additional_special_tokens", "extra_special_tokens"}) {
      const JsonView list = setting(key);
      for (const Json& token : list.json().items) add_special(list.item(token));
    }
    if (recipe_ != Recipe::t5) return;
    const uint64_t sentinels = setting("extra_ids").absent() ? 100 : setting("extra_ids").count();
    if (sentinels > kMaxSentinels) setting("extra_ids").refuse();
    for (int64_t index = 0; std::cmp_less(index, sentinels); ++index)
      add_special(JsonView(Json(sentinel_token(index))));
  }

  void add_older_tokens() {
    const Json file = parse(kAddedTokensName);
    naming_file(files_.path(kAddedTokensName), [&] {
      for (const Json& entry : file.items) {
        const auto place = places_.find(entry.key);
        if (place == places_.end()) add(added_token(JsonView(Json(entry.key)), /*special=*/false));
        Json& token = added_[places_[entry.key]];
        if (token["id"].is_null()) token.set("id", JsonView(entry, entry.key).id());
      }
    });
  }

  // A token that has no id yet takes its id in the vocabulary, or else the next free one.
  void number_added_tokens() {
    const std::vector<Json>& vocabulary = tokenizer_["model"]["vocab"].items;
    const auto lacks_id = [](const Json& token) { return token["id"].is_null(); };
    if (std::any_of(added_.begin(), added_.end(), lacks_id)) {
      for (const Json& entry : vocabulary) {
        const auto place = places_.find(entry.items.empty() ? entry.key : entry.items[0].scalar);
        if (place == places_.end()) continue;
        added_[place->second].set("id", entry.items.empty() ? entry : Json(&entry - vocabulary.data()));
      }
    }
    const auto id_of = [](const Json& token) { return JsonView(token["id"], "added_tokens.id").id(); };
    uint64_t next = vocabulary.size();
    for (const Json& token : added_) next = lacks_id(token) ? next : std::max(next, id_of(token) + 1);
    std::vector<std::pair<uint64_t, size_t>> order;
    order.reserve(added_.size());
    for (Json& token : added_) {
      if (lacks_id(token)) token.set("id", next++);
      order.emplace_back(id_of(token), order.size());
    }
    std::sort(order.begin(), order.end());
    Json list = Json::array();
    for (const auto& [id, place] : order) list.items.push_back(added_[place]);
    tokenizer_.set("added_tokens", std::move(list));
  }

  void collect_added_tokens() {
    const Json& stored = tokenizer_["added_tokens"];
    naming_file(path_, [&] {
      const JsonView list(stored, "added_tokens");
      if (list.absent() || (recipe_ != Recipe::as_stored && !is_older())) return;
      list.limit(list.array().size(), kMostAddedTokens, "tokens");
      for (const Json& entry : list.array()) {
        list.item(entry).allow_keys({"id", "content", "special", "normalized", "single_word", "lstrip", "rstrip"});
        Json token = added_token(list.item(entry), /*special=*/false);
        token.set("id", list.item(entry)["id"].id());
        add(std::move(token));
      }
    });
    const std::string before = Json(added_).text();
    in_config([&] { add_configured_tokens(); });
    if (is_older()) add_older_tokens();
    changed_added_ = Json(added_).text() != before;
    naming_file(path_, [&] { number_added_tokens(); });
  }

  Marker marker(std::string_view key) const {
    const Json& token = added_[places_.at(role(key))];
    return {token["content"].scalar, static_cast<int64_t>(JsonView(token["id"]).id())};
  }

  // Builds a stage, if the file has none or only steps of the `usual` types.
  void rebuild_stage(std::string_view name, std::initializer_list<std::string_view> usual, const Json& stage) {
    const auto is_usual = [&](const Json& step) {
      return std::find(usual.begin(), usual.end(), step["type"].scalar) != usual.end();
    };
    const Json& stored = tokenizer_[name];
    const std::vector<Json>& steps = stored["pretokenizers"].items;
    if (stored.is_null() || is_usual(stored) || (!steps.empty() && std::all_of(steps.begin(), steps.end(), is_usual))) {
      tokenizer_.set(name, stage);
    }
  }

  void rebuild_template(const Json& stage) {
    rebuild_stage("post_processor", {"BertProcessing", "RobertaProcessing", "ByteLevel"}, stage);
  }

  void rebuild_bert_stages() {
    tokenizer_.member("model").set("unk_token", role("unk_token"));
    const bool lowercase = setting("do_lower_case").flag_or(true);
    rebuild_stage("normalizer", {"BertNormalizer"},
                  write_bert_normalizer(setting("tokenize_chinese_chars").flag_or(true),
                                        setting("strip_accents").flag_or(lowercase), lowercase));
    rebuild_stage("pre_tokenizer", {}, Json::object({{"type", "BertPreTokenizer"}}));
    rebuild_template(write_template(marker("sep_token"), marker("cls_token")));
    rebuild_stage("decoder", {"WordPiece"}, write_word_piece_decoder());
  }

  void rebuild_byte_level_stages() {
    const bool prefix_space = setting("add_prefix_space").flag_or(false);
    rebuild_stage("pre_tokenizer", {}, write_byte_level(prefix_space));
    if (tokenizer_["pre_tokenizer"]["type"].scalar == "ByteLevel")
      tokenizer_.member("pre_tokenizer").set("add_prefix_space", prefix_space);
    rebuild_stage("decoder", {"ByteLevel"}, write_byte_level(prefix_space));
    if (recipe_ == Recipe::gpt2) return;
    rebuild_template(write_roberta_template(marker("sep_token"), marker("cls_token"),
                                            setting("trim_offsets").flag_or(true), prefix_space));
  }

  void rebuild_sentence_piece_stages() {
    const bool t5 = recipe_ == Recipe::t5;
    const char* const scheme = t5 || setting("add_prefix_space").flag_or(true) ? "always" : "never";
    const Json metaspace =
        Json::object({{"type", "Metaspace"}, {"replacement", "▁"}, {"prepend_scheme", scheme}, {"split", true}});
    const Json steps = Json::array({Json::object({{"type", "WhitespaceSplit"}}), metaspace});
    rebuild_stage("pre_tokenizer", {"WhitespaceSplit", "Metaspace"},
                  Json::object({{"type", "Sequence"}, {"pretokenizers", steps}}));
    rebuild_stage("decoder", {"Metaspace"}, metaspace);
    rebuild_template(t5 ? write_template(marker("eos_token"))
                        : write_roberta_template(marker("eos_token"), marker("bos_token"), false, false));
  }

  void rebuild_stages() {
    for (const char* setting_of_a_call : {"truncation", "padding"}) tokenizer_.set(setting_of_a_call, Json());
    if (recipe_ == Recipe::bert) return rebuild_bert_stages();
    recipe_ == Recipe::gpt2 || recipe_ == Recipe::roberta ? rebuild_byte_level_stages()
                                                          : rebuild_sentence_piece_stages();
  }

  const StoredFiles& files_;
  Json config_;
  Json tokenizer_;
  std::string path_;  // of the file that holds the vocabulary
  Recipe recipe_ = Recipe::as_stored;
  std::string_view class_name_;
  std::vector<Json> added_;
  std::unordered_map<std::string, size_t> places_;  // in `added_`, by content
  bool changed_added_ = false;
};

}  // namespace

const std::string& content_of(const JsonView& token) {
  return token.is(Json::Kind::object) ? token["content"].string() : token.string();
}

Description describe_tokenizer(const StoredFiles& files) { return Describer(files).describe(); }

}  // namespace heed::data
