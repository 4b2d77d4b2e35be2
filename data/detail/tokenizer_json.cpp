#include <heed/autograd/error.h>
#include <heed/data/detail/bpe.h>
#include <heed/data/detail/byte_level.h>
#include <heed/data/detail/tokenizer_json.h>
#include <heed/data/detail/unicode.h>

#include <nlohmann/json.hpp>

#include <algorithm>
#include <initializer_list>
#include <unordered_map>
#include <utility>

namespace heed::data::detail {
namespace {

using Json = nlohmann::json;
using Ids = std::unordered_map<std::string, int32_t>;  // by a token's spelling

// A value in a JSON file, with the way to it for messages: "model.merges". What is missing reads as null.
class Field {
 public:
  Field(const Json& value, std::string name) : value_(value), name_(std::move(name)) {}

  Field operator[](const std::string& key) const {
    static const Json kNull;
    const auto found = object().find(key);
    return {found == object().end() ? kNull : found->second, name_.empty() ? key : name_ + "." + key};
  }
  Field item(const Json& value) const { return {value, name_}; }

  const Json& json() const { return value_; }
  bool absent() const { return value_.is_null(); }
  const Json::object_t& object() const { return as<Json::object_t>("an object"); }
  const Json::array_t& array() const { return as<Json::array_t>("a list"); }
  const std::string& string() const { return as<std::string>("a string"); }
  uint64_t id() const { return as<uint64_t>("a token id"); }
  bool flag() const { return as<bool>("true or false"); }

  int32_t look_up(const std::string& token, const Ids& ids) const {
    const auto found = ids.find(token);
    if (found == ids.end()) damaged(fmt::format("names the token '{}', which is not in the vocabulary", token));
    return found->second;
  }

  // A setting that heed implements for these values only, and for its default.
  void allow(std::initializer_list<Json> values) const {
    if (!absent() && std::find(values.begin(), values.end(), value_) == values.end()) refuse();
  }
  void allow_keys(std::initializer_list<std::string_view> keys) const {
    for (const auto& [key, value] : object()) {
      if (std::find(keys.begin(), keys.end(), key) == keys.end()) (*this)[key].refuse();
    }
  }

  [[noreturn]] void refuse() const { fail("heed does not implement {} = {}", name_, shown()); }
  [[noreturn]] void damaged(std::string_view fault) const {
    fail("the file is damaged: {} {}", name_.empty() ? "its content" : name_, fault);
  }

 private:
  std::string shown() const { return value_.is_object() ? "{...}" : value_.is_array() ? "[...]" : value_.dump(); }

  template <typename Type>
  const Type& as(std::string_view expected) const {
    const Type* typed = value_.get_ptr<const Type*>();
    if (!typed) damaged(fmt::format("should be {}, not {}", expected, shown()));
    return *typed;
  }

  const Json& value_;
  std::string name_;
};

Normalizer read_normalizer(const Field& part) {
  if (part.absent()) return nullptr;
  if (part["type"].string() != "NFC") part["type"].refuse();
  part.allow_keys({"type"});
  return to_nfc;
}

void check_byte_level(const Field& part) {
  if (part["type"].string() != "ByteLevel") part["type"].refuse();
  part.allow_keys({"type", "add_prefix_space", "trim_offsets", "use_regex"});
}

std::unique_ptr<PreTokenizer> read_pre_tokenizer(const Field& part) {
  if (part.absent()) return nullptr;
  check_byte_level(part);
  if (part["add_prefix_space"].flag()) part["add_prefix_space"].refuse();
  part["use_regex"].allow({true});
  return std::make_unique<ByteLevel>();
}

// Only post-processors that add no token pass. `transformers` writes such a template when it saves a tokenizer.
void check_post_processor(const Field& part) {
  if (part.absent()) return;
  if (part["type"].string() == "TemplateProcessing" && part["single"].array().size() == 1 &&
      part["single"].array().front().contains("Sequence")) {
    return;
  }
  check_byte_level(part);
}

Decoder read_decoder(const Field& part) {
  if (part.absent()) part.refuse();  // that would mean spaces between the tokens
  if (part["type"].string() == "Fuse") return [](std::string_view token) { return std::string(token); };
  check_byte_level(part);
  return decode_byte_level;
}

Ids read_vocabulary(const Field& vocabulary, std::vector<Token>& tokens) {
  const size_t size = vocabulary.object().size();
  if (size == 0) vocabulary.damaged("is empty");
  tokens.resize(size);
  std::vector<bool> taken(size);
  Ids ids;
  for (const auto& [spelling, value] : vocabulary.object()) {
    const uint64_t id = vocabulary.item(value).id();
    if (id >= size || taken[id]) {
      vocabulary.damaged(fmt::format("should use each id below {} once, but '{}' has {}", size, spelling, id));
    }
    taken[id] = true;
    tokens[id].spelling = spelling;
    ids.emplace(spelling, static_cast<int32_t>(id));
  }
  return ids;
}

// A merge is written ["a", "b"] or "a b".
Merge read_merge(const Field& merge, const Ids& ids) {
  std::string left;
  std::string right;
  if (merge.json().is_string()) {
    const size_t space = merge.string().find(' ');
    if (space == std::string::npos) merge.damaged(fmt::format("holds '{}', which is not a pair", merge.string()));
    left = merge.string().substr(0, space);
    right = merge.string().substr(space + 1);
  } else {
    if (merge.array().size() != 2) merge.damaged("holds a list that is not a pair");
    left = merge.item(merge.array()[0]).string();
    right = merge.item(merge.array()[1]).string();
  }
  return {pair_of(merge.look_up(left, ids), merge.look_up(right, ids)), merge.look_up(left + right, ids)};
}

Ids read_model(const Field& model, Pipeline& pipeline) {
  model["type"].allow({"BPE"});  // old files leave it out
  model.allow_keys({"type", "vocab", "merges", "unk_token", "dropout", "continuing_subword_prefix",
                    "end_of_word_suffix", "fuse_unk", "byte_fallback", "ignore_merges"});
  model["dropout"].allow({0});
  for (const char* affix : {"continuing_subword_prefix", "end_of_word_suffix"}) model[affix].allow({""});
  for (const char* option : {"fuse_unk", "byte_fallback", "ignore_merges"}) model[option].allow({false});

  Ids ids = read_vocabulary(model["vocab"], pipeline.tokens);
  const Field list = model["merges"];
  std::vector<Merge> merges;
  for (const Json& merge : list.array()) merges.push_back(read_merge(list.item(merge), ids));
  if (const Field unknown = model["unk_token"]; !unknown.absent()) {
    pipeline.unknown_id = unknown.look_up(unknown.string(), ids);
  }
  pipeline.model = std::make_unique<Bpe>(pipeline.tokens, std::move(merges), pipeline.unknown_id);
  return ids;
}

// Returns the ids of the added tokens alone.
Ids read_added_tokens(const Field& list, const Ids& vocabulary, Pipeline& pipeline) {
  Ids added;
  if (list.absent()) return added;
  for (const Json& value : list.array()) {
    const Field token = list.item(value);
    token.allow_keys({"id", "content", "special", "normalized", "single_word", "lstrip", "rstrip"});
    for (const char* option : {"single_word", "lstrip", "rstrip"}) token[option].allow({false});
    const std::string& content = token["content"].string();
    const auto known = vocabulary.find(content);
    const int32_t id = known != vocabulary.end() ? known->second : static_cast<int32_t>(pipeline.tokens.size());
    if (content.empty() || !added.emplace(content, id).second) list.damaged("holds an empty or a repeated token");
    if (std::cmp_not_equal(token["id"].id(), id)) {
      list.damaged(fmt::format("gives '{}' the id {}, but by the vocabulary it has {}", content, token["id"].id(), id));
    }
    if (known == vocabulary.end()) pipeline.tokens.push_back({content});
    const bool special = pipeline.tokens[id].special = token["special"].flag();
    if (token["normalized"].flag()) {
      pipeline.normalized_added_tokens.add(pipeline.normalize(content), id, special);
    } else {
      pipeline.raw_added_tokens.add(content, id, special);
    }
  }
  return added;
}

Ids read_tokenizer(const Field& file, Pipeline& pipeline) {
  // Truncation and padding belong to a call in `transformers`, which overrides the stored ones.
  file.allow_keys({"version", "truncation", "padding", "added_tokens", "normalizer", "pre_tokenizer", "model",
                   "post_processor", "decoder"});
  file["version"].allow({"1.0"});
  const Ids vocabulary = read_model(file["model"], pipeline);
  pipeline.normalizer = read_normalizer(file["normalizer"]);
  pipeline.pre_tokenizer = read_pre_tokenizer(file["pre_tokenizer"]);
  check_post_processor(file["post_processor"]);
  pipeline.decoder = read_decoder(file["decoder"]);
  Ids added = read_added_tokens(file["added_tokens"], vocabulary, pipeline);
  // GPT-2's convention holds unless the configuration names other tokens.
  if (const auto end = added.find(std::string(kEndToken)); end != added.end()) {
    pipeline.begin_id = pipeline.end_id = end->second;
  }
  return added;
}

void read_config(const Field& file, const Ids& added, Pipeline& pipeline) {
  file["tokenizer_class"].allow({"PreTrainedTokenizerFast", "TokenizersBackend", "GPT2Tokenizer", "GPT2TokenizerFast"});
  for (const char* option : {"add_prefix_space", "add_bos_token", "add_eos_token"}) file[option].allow({false});
  const auto read_role = [&](const Field& role, std::optional<int32_t>& id) {
    if (!role.absent()) id = role.look_up(role.json().is_object() ? role["content"].string() : role.string(), added);
  };
  read_role(file["bos_token"], pipeline.begin_id);
  read_role(file["eos_token"], pipeline.end_id);
}

// Parses `text` and hands it to `read`, naming the file in any error.
void read_json(const std::string& text, const std::string& path, const std::function<void(const Field&)>& read) {
  try {
    const Json root = Json::parse(text);
    read(Field(root, ""));
  } catch (const Json::parse_error& error) {
    fail("{}: the file is damaged or cut short: it is not valid JSON at byte {}", path, error.byte);
  } catch (const Json::exception& error) {
    fail("{}: the file is damaged: {}", path, error.what());
  } catch (const Error& error) {
    fail("{}: {}", path, error.what());
  }
}

std::string quote(std::string_view text) { return Json(text).dump(); }

// The parts of a tokenizer.json in which heed's tokenizers differ, as JSON.
struct Parts {
  std::string_view pre_tokenizer;
  std::string_view decoder;
  std::string unknown_token;
};

// Written as text, to keep the tokens in the order of their ids and each merge on one line.
std::string write_tokenizer(BpeVocabulary vocabulary, std::initializer_list<std::string_view> specials,
                            const Parts& parts) {
  const auto append = [](std::string& list, const std::string& item) { list += (list.empty() ? "\n" : ",\n") + item; };
  std::vector<std::string>& tokens = vocabulary.tokens;
  std::string added;
  for (const std::string_view special : specials) {
    append(added, fmt::format(R"(    {{"id": {}, "content": {}, "single_word": false, "lstrip": false, )"
                              R"("rstrip": false, "normalized": false, "special": true}})",
                              tokens.size(), quote(special)));
    tokens.emplace_back(special);
  }
  std::string ids;
  for (size_t id = 0; id < tokens.size(); ++id) append(ids, fmt::format("      {}: {}", quote(tokens[id]), id));
  std::string merges;
  for (const Pair pair : vocabulary.merges) {
    append(merges, fmt::format("      [{}, {}]", quote(tokens[left_of(pair)]), quote(tokens[right_of(pair)])));
  }
  return fmt::format(R"({{
  "version": "1.0",
  "truncation": null,
  "padding": null,
  "added_tokens": [{}
  ],
  "normalizer": {{"type": "NFC"}},
  "pre_tokenizer": {},
  "post_processor": null,
  "decoder": {},
  "model": {{
    "type": "BPE",
    "unk_token": {},
    "vocab": {{{}
    }},
    "merges": [{}
    ]
  }}
}}
)",
                     added, parts.pre_tokenizer, parts.decoder, parts.unknown_token, ids, merges);
}

}  // namespace

std::shared_ptr<const Pipeline> read_pipeline(const TokenizerFiles& files, const std::string& source) {
  const auto path = [&](std::string_view name) {
    return fmt::format("{}{}{}", source, source.ends_with('/') ? "" : "/", name);
  };
  auto pipeline = std::make_shared<Pipeline>();
  pipeline->json = files.tokenizer;
  Ids added;
  read_json(files.tokenizer, path(TokenizerFiles::kTokenizerName),
            [&](const Field& file) { added = read_tokenizer(file, *pipeline); });
  if (!files.config.empty()) {
    read_json(files.config, path(TokenizerFiles::kConfigName),
              [&](const Field& file) { read_config(file, added, *pipeline); });
  }
  return pipeline;
}

std::string write_character_tokenizer(BpeVocabulary vocabulary) {
  return write_tokenizer(
      std::move(vocabulary), {kUnknownToken, kEndToken},
      {.pre_tokenizer = "null", .decoder = R"({"type": "Fuse"})", .unknown_token = quote(kUnknownToken)});
}

std::string write_byte_level_tokenizer(BpeVocabulary vocabulary) {
  constexpr std::string_view kByteLevel =
      R"({"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": true, "use_regex": true})";
  return write_tokenizer(std::move(vocabulary), {kEndToken},
                         {.pre_tokenizer = kByteLevel, .decoder = kByteLevel, .unknown_token = "null"});
}

std::string write_config(const Pipeline& pipeline, int64_t model_max_length) {
  const auto name = [&](std::optional<int32_t> id) { return id ? quote(pipeline.token(*id).spelling) : "null"; };
  return fmt::format(R"({{
  "tokenizer_class": "PreTrainedTokenizerFast",
  "bos_token": {},
  "eos_token": {},
  "unk_token": {},
  "model_max_length": {},
  "model_input_names": ["input_ids", "attention_mask"],
  "add_prefix_space": false,
  "clean_up_tokenization_spaces": false
}}
)",
                     name(pipeline.begin_id), name(pipeline.end_id), name(pipeline.unknown_id), model_max_length);
}

}  // namespace heed::data::detail
