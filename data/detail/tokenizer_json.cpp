#include <heed/autograd/error.h>
#include <heed/data/detail/bpe.h>
#include <heed/data/detail/byte_level.h>
#include <heed/data/detail/tokenizer_json.h>
#include <heed/data/detail/unicode.h>
#include <heed/data/detail/wordpiece.h>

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
  uint64_t count() const { return as<uint64_t>("a whole number"); }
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

void read_normalizer(const Field& part, std::vector<Normalizer>& steps) {
  const std::string& type = part["type"].string();
  if (type == "NFC" || type == "Lowercase") {
    part.allow_keys({"type"});
    steps.emplace_back(type == "NFC" ? compose : lower_case);
    return;
  }
  if (type != "BertNormalizer") part["type"].refuse();
  part.allow_keys({"type", "clean_text", "handle_chinese_chars", "strip_accents", "lowercase"});
  if (part["clean_text"].flag()) steps.emplace_back(clean_text);
  if (part["handle_chinese_chars"].flag()) steps.emplace_back(isolate_ideographs);
  if (part[part["strip_accents"].absent() ? "lowercase" : "strip_accents"].flag()) steps.emplace_back(strip_accents);
  if (part["lowercase"].flag()) steps.emplace_back(lower_case);
}

std::vector<Normalizer> read_normalizers(const Field& part) {
  std::vector<Normalizer> steps;
  if (part.absent()) return steps;
  if (part["type"].string() == "Sequence") {
    const Field list = part["normalizers"];
    for (const Json& step : list.array()) read_normalizer(list.item(step), steps);
  } else {
    read_normalizer(part, steps);
  }
  return steps;
}

void check_byte_level(const Field& part) {
  if (part["type"].string() != "ByteLevel") part["type"].refuse();
  part.allow_keys({"type", "add_prefix_space", "trim_offsets", "use_regex"});
}

void read_pre_tokenizer(const Field& part, Pipeline& pipeline) {
  if (part.absent()) return;
  if (part["type"].string() == "BertPreTokenizer") {
    part.allow_keys({"type"});
    pipeline.pre_tokenizer = std::make_unique<BertPreTokenizer>();
    return;
  }
  check_byte_level(part);
  part["use_regex"].allow({true});
  pipeline.adds_prefix_space = part["add_prefix_space"].flag();
  pipeline.pre_tokenizer = std::make_unique<ByteLevel>();
}

// `texts` is how many texts the template must hold: A, or A and then B.
Template read_template(const Field& list, const Field& processor, int texts, const Pipeline& pipeline) {
  Template parts;
  int found = 0;
  for (const Json& value : list.array()) {
    const bool is_text = !list.item(value)["Sequence"].absent();
    const Field part = list.item(value)[is_text ? "Sequence" : "SpecialToken"];
    part["type_id"].allow({0, 1});
    const int32_t segment = part["type_id"].json() == 1 ? 1 : 0;
    if (is_text) {
      if (part["id"].string() != (found == 0 ? "A" : "B")) part["id"].refuse();
      parts.push_back({.text = found++, .segment = segment});
      continue;
    }
    const Field ids = processor["special_tokens"][part["id"].string()]["ids"];
    for (const Json& id : ids.array()) {
      if (ids.item(id).id() >= pipeline.tokens.size()) ids.damaged("holds an id that is not in the vocabulary");
      parts.push_back({.id = static_cast<int32_t>(ids.item(id).id()), .segment = segment});
    }
  }
  if (found != texts) list.damaged(fmt::format("should hold {} texts, not {}", texts, found));
  return parts;
}

void read_post_processor(const Field& part, Pipeline& pipeline) {
  if (part.absent()) return;
  if (part["type"].string() != "TemplateProcessing") return check_byte_level(part);  // which adds no token
  pipeline.single = read_template(part["single"], part, 1, pipeline);
  if (!part["pair"].absent()) pipeline.pair = read_template(part["pair"], part, 2, pipeline);
}

// The one sequence that heed implements: bytes, less the prefix space.
void check_decoder_sequence(const Field& list) {
  if (list.array().size() != 2) list.refuse();
  check_byte_level(list.item(list.array()[0]));
  if (list.array()[1] != Json{{"type", "Strip"}, {"content", " "}, {"start", 1}, {"stop", 0}}) list.refuse();
}

void read_decoder(const Field& part, Pipeline& pipeline) {
  if (part.absent()) part.refuse();  // that would mean spaces between the tokens
  const std::string& type = part["type"].string();
  if (type == "Fuse") {
    pipeline.decoder = [](std::string_view token, bool) { return std::string(token); };
  } else if (type == "WordPiece") {
    part["prefix"].allow({kContinuation});
    pipeline.decoder = [clean_up = part["cleanup"].flag()](std::string_view token, bool first) {
      return decode_word_piece(token, first, clean_up);
    };
  } else {
    pipeline.strips_prefix_space = type == "Sequence";
    pipeline.strips_prefix_space ? check_decoder_sequence(part["decoders"]) : check_byte_level(part);
    pipeline.decoder = [](std::string_view token, bool) { return decode_byte_level(token); };
  }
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

Ids read_word_piece(const Field& model, Pipeline& pipeline) {
  model.allow_keys({"type", "vocab", "unk_token", "continuing_subword_prefix", "max_input_chars_per_word"});
  model["continuing_subword_prefix"].allow({kContinuation});
  Ids ids = read_vocabulary(model["vocab"], pipeline.tokens);
  const int32_t unknown = model["unk_token"].look_up(model["unk_token"].string(), ids);
  const uint64_t longest_word = std::min<uint64_t>(model["max_input_chars_per_word"].count(), INT64_MAX);
  pipeline.unknown_id = unknown;
  pipeline.model = std::make_unique<WordPiece>(pipeline.tokens, unknown, static_cast<int64_t>(longest_word));
  return ids;
}

Ids read_model(const Field& model, Pipeline& pipeline) {
  model["type"].allow({"BPE", "WordPiece"});  // old files leave it out
  if (model["type"].absent() ? !model["max_input_chars_per_word"].absent() : model["type"].string() == "WordPiece") {
    return read_word_piece(model, pipeline);
  }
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
    for (const char* option : {"single_word", "rstrip"}) token[option].allow({false});
    const std::string& content = token["content"].string();
    const auto known = vocabulary.find(content);
    const int32_t id = known != vocabulary.end() ? known->second : static_cast<int32_t>(pipeline.tokens.size());
    if (content.empty() || !added.emplace(content, id).second) list.damaged("holds an empty or a repeated token");
    if (std::cmp_not_equal(token["id"].id(), id)) {
      list.damaged(fmt::format("gives '{}' the id {}, but by the vocabulary it has {}", content, token["id"].id(), id));
    }
    if (known == vocabulary.end()) pipeline.tokens.push_back({content});
    const bool special = pipeline.tokens[id].special = token["special"].flag();
    const bool takes_space = !token["lstrip"].absent() && token["lstrip"].flag();
    if (!token["normalized"].flag()) {
      pipeline.raw_added_tokens.add({content, id, special, takes_space});
    } else if (std::string normalized = pipeline.normalize(content); !normalized.empty()) {
      pipeline.normalized_added_tokens.add({std::move(normalized), id, special, takes_space});
    }
  }
  return added;
}

// The families' conventions hold unless the configuration names other tokens.
void assign_usual_roles(const Ids& added, Pipeline& pipeline) {
  const auto find = [&](std::string_view token) -> std::optional<int32_t> {
    const auto found = added.find(std::string(token));
    return found == added.end() ? std::nullopt : std::optional(found->second);
  };
  pipeline.begin_id = find(kEndToken);
  pipeline.end_id = find(kEndToken) ? find(kEndToken) : find(kT5EndToken);
  pipeline.pad_id = find(kBertPadToken) ? find(kBertPadToken) : find(kT5PadToken);
  pipeline.cls_id = find(kClsToken);
  pipeline.sep_id = find(kSepToken);
  pipeline.mask_id = find(kMaskToken);
  while (const auto id = find(sentinel_token(std::ssize(pipeline.sentinel_ids)))) pipeline.sentinel_ids.push_back(*id);
}

Ids read_tokenizer(const Field& file, Pipeline& pipeline) {
  // Truncation and padding belong to a call in `transformers`, which overrides the stored ones.
  file.allow_keys({"version", "truncation", "padding", "added_tokens", "normalizer", "pre_tokenizer", "model",
                   "post_processor", "decoder"});
  file["version"].allow({"1.0"});
  const Ids vocabulary = read_model(file["model"], pipeline);
  pipeline.normalizers = read_normalizers(file["normalizer"]);
  read_pre_tokenizer(file["pre_tokenizer"], pipeline);
  read_decoder(file["decoder"], pipeline);
  Ids added = read_added_tokens(file["added_tokens"], vocabulary, pipeline);
  read_post_processor(file["post_processor"], pipeline);
  assign_usual_roles(added, pipeline);
  return added;
}

// A family's own class rebuilds parts of the tokenizer from the configuration, so the two files must agree.
void check_tokenizer_class(const Field& file, const Pipeline& pipeline) {
  const Field name = file["tokenizer_class"];
  if (!dynamic_cast<const WordPiece*>(pipeline.model.get())) {
    return name.allow({"PreTrainedTokenizerFast", "TokenizersBackend", "GPT2Tokenizer", "GPT2TokenizerFast"});
  }
  name.allow({"PreTrainedTokenizerFast", "TokenizersBackend", "BertTokenizer", "BertTokenizerFast",
              "DistilBertTokenizer", "DistilBertTokenizerFast"});
  file["do_lower_case"].allow({pipeline.normalize("A") == "a"});
  file["strip_accents"].allow({pipeline.normalize("á") == "a"});
}

void read_config(const Field& file, const Ids& added, Pipeline& pipeline) {
  check_tokenizer_class(file, pipeline);
  file["add_prefix_space"].allow({pipeline.adds_prefix_space});
  for (const char* option : {"add_bos_token", "add_eos_token"}) file[option].allow({false});
  const auto read_role = [&](const Field& role, std::optional<int32_t>& id) {
    if (!role.absent()) id = role.look_up(role.json().is_object() ? role["content"].string() : role.string(), added);
  };
  read_role(file["bos_token"], pipeline.begin_id);
  read_role(file["eos_token"], pipeline.end_id);
  read_role(file["pad_token"], pipeline.pad_id);
  read_role(file["cls_token"], pipeline.cls_id);
  read_role(file["sep_token"], pipeline.sep_id);
  read_role(file["mask_token"], pipeline.mask_id);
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

}  // namespace heed::data::detail
