// Builds a pipeline from a tokenizer.json and its configuration.
#include <heed/autograd/error.h>
#include <heed/data/text.h>
#include <heed/data/tokenizers/bpe.h>
#include <heed/data/tokenizers/byte_level.h>
#include <heed/data/tokenizers/files.h>
#include <heed/data/tokenizers/unigram.h>
#include <heed/data/tokenizers/wordpiece.h>

#include <algorithm>
#include <utility>

namespace heed::data {
namespace {

constexpr size_t kLongestToken = 4096;        // at each position of a text, a search may read so far
constexpr size_t kMostTokenBytes = 16 << 20;  // a trie takes up to 64 bytes for each character
constexpr size_t kMostAddedBytes = 1 << 20;
constexpr size_t kMostTokens = 1 << 20;

// By a token's spelling in the file. Reading the merges is mostly these look-ups, so the table is flat.
class Ids {
 public:
  std::optional<int32_t> find(std::string_view token) const {
    const PairTable::Entry& entry = table_.find(key_of(token));
    return entry.index == PairTable::kNone ? std::nullopt : std::optional(entry.id);
  }
  bool contains(std::string_view token) const { return find(token).has_value(); }
  void set(std::string_view token, int32_t id) {
    const Pair key = key_of(token);
    table_.entry(key) = {key, static_cast<int32_t>(spellings_.size()), id};
    spellings_.push_back(token);
  }

 private:
  // Its hash, or the next number that no other token has taken.
  Pair key_of(std::string_view token) const {
    for (Pair key = std::hash<std::string_view>()(token);; ++key) {
      const int32_t index = table_.find(key).index;
      if (index == PairTable::kNone || spellings_[index] == token) return key;
    }
  }

  PairTable table_;
  std::vector<std::string_view> spellings_;
};

int32_t look_up(const JsonView& place, std::string_view token, const Ids& ids) {
  const std::optional<int32_t> id = ids.find(token);
  if (!id) place.damaged(fmt::format("names the token '{}', which is not in the vocabulary", token));
  return *id;
}

Ids read_vocabulary(const JsonView& vocabulary, std::vector<Token>& tokens) {
  const size_t size = vocabulary.object().size();
  if (size == 0) vocabulary.damaged("is empty");
  tokens.resize(size);
  std::vector<bool> taken(size);
  Ids ids;
  for (const Json& entry : vocabulary.object()) {
    const uint64_t id = vocabulary.item(entry).id();
    if (id >= size || taken[id]) {
      vocabulary.damaged(fmt::format("should use each id below {} once, but '{}' has {}", size, entry.key, id));
    }
    taken[id] = true;
    tokens[id].spelling = entry.key;
    ids.set(entry.key, static_cast<int32_t>(id));
  }
  return ids;
}

// Unigram's is a list of [piece, score].
Ids read_scored_vocabulary(const JsonView& vocabulary, std::vector<Token>& tokens) {
  if (vocabulary.array().empty()) vocabulary.damaged("is empty");
  Ids ids;
  tokens.reserve(vocabulary.array().size());
  for (const Json& entry : vocabulary.array()) {
    if (vocabulary.item(entry).array().size() != 2)
      vocabulary.damaged("holds a list that is not a piece and its score");
    const std::string& piece = vocabulary.item(entry.items[0]).string();
    ids.set(piece, static_cast<int32_t>(tokens.size()));
    tokens.push_back({piece});
  }
  return ids;
}

void limit_spellings(const JsonView& place, std::span<const Token> tokens, size_t most_bytes) {
  size_t bytes = 0;
  for (const Token& token : tokens) {
    place.limit(token.spelling.size(), kLongestToken, "bytes in one token");
    bytes += token.spelling.size();
  }
  place.limit(bytes, most_bytes, "bytes of tokens");
}

// A merge is written ["a", "b"] or "a b".
Merge read_merge(const JsonView& merge, const Ids& ids) {
  std::string left;
  std::string right;
  if (merge.is(Json::Kind::string)) {
    const size_t space = merge.string().find(' ');
    if (space == std::string::npos) merge.damaged(fmt::format("holds '{}', which is not a pair", merge.string()));
    left = merge.string().substr(0, space);
    right = merge.string().substr(space + 1);
  } else {
    if (merge.array().size() != 2) merge.damaged("holds a list that is not a pair");
    left = merge.item(merge.array()[0]).string();
    right = merge.item(merge.array()[1]).string();
  }
  return {pair_of(look_up(merge, left, ids), look_up(merge, right, ids)), look_up(merge, left + right, ids)};
}

void read_bpe(const JsonView& model, std::span<const Token> vocabulary, const Ids& ids, Stages& pipeline) {
  model.allow_keys({"type", "vocab", "merges", "unk_token", "dropout", "continuing_subword_prefix",
                    "end_of_word_suffix", "fuse_unk", "byte_fallback", "ignore_merges"});
  model["dropout"].allow({0, 0.0});
  for (const char* affix : {"continuing_subword_prefix", "end_of_word_suffix"}) model[affix].allow({""});
  for (const char* option : {"fuse_unk", "byte_fallback"}) model[option].allow({false});
  const JsonView list = model["merges"];
  auto merges = transformed(list.array(), [&](const Json& merge) { return read_merge(list.item(merge), ids); });
  if (const JsonView unknown = model["unk_token"]; !unknown.absent()) {
    pipeline.unknown_id = look_up(unknown, unknown.string(), ids);
  }
  pipeline.covers_everything = pipeline.spells_bytes() && std::ranges::all_of(kByteAlphabet, [&](char32_t code) {
                                 return ids.contains(to_utf8(code));
                               });
  pipeline.model =
      std::make_unique<Bpe>(vocabulary, std::move(merges), pipeline.unknown_id, model["ignore_merges"].flag_or(false));
}

void read_word_piece(const JsonView& model, std::span<const Token> vocabulary, const Ids& ids, Stages& pipeline) {
  model.allow_keys({"type", "vocab", "unk_token", "continuing_subword_prefix", "max_input_chars_per_word"});
  model["continuing_subword_prefix"].allow({kContinuation});
  const int32_t unknown = look_up(model["unk_token"], model["unk_token"].string(), ids);
  const uint64_t longest_word = std::min<uint64_t>(model["max_input_chars_per_word"].count(), INT64_MAX);
  pipeline.unknown_id = unknown;
  pipeline.model = std::make_unique<WordPiece>(vocabulary, unknown, static_cast<int64_t>(longest_word));
}

void read_unigram(const JsonView& model, std::span<const Token> vocabulary, Stages& pipeline) {
  model.allow_keys({"type", "vocab", "unk_id", "byte_fallback"});
  model["byte_fallback"].allow({false});
  if (model["unk_id"].absent()) model["unk_id"].refuse();
  const int32_t unknown = read_id(model["unk_id"], vocabulary.size());
  const JsonView list = model["vocab"];
  auto scores = transformed(list.array(), [&](const Json& entry) { return list.item(entry.items[1]).number(); });
  pipeline.unknown_id = unknown;
  pipeline.model = std::make_unique<Unigram>(vocabulary, std::move(scores), unknown);
}

// Returns the ids of the added tokens alone.
Ids read_added_tokens(const JsonView& list, const Ids& vocabulary, Stages& pipeline) {
  Ids added;
  std::vector<Token> contents;
  contents.reserve(list.array().size());
  for (const Json& value : list.array()) contents.push_back({list.item(value)["content"].string()});
  limit_spellings(list, contents, kMostAddedBytes);
  size_t normalized_bytes = 0;
  for (const Json& value : list.array()) {
    const JsonView token = list.item(value);
    const std::string& content = token["content"].string();
    const auto known = vocabulary.find(content);
    const int32_t id = known.value_or(static_cast<int32_t>(pipeline.tokens.size()));
    if (content.empty() || added.contains(content)) list.damaged("holds an empty or a repeated token");
    added.set(content, id);
    if (std::cmp_not_equal(token["id"].id(), id)) {
      list.damaged(fmt::format("gives '{}' the id {}, but by the vocabulary it has {}", content, token["id"].id(), id));
    }
    if (!known) pipeline.tokens.push_back({content});
    const AddedTokens::Entry entry{id, token["special"].flag(), token["lstrip"].flag_or(false),
                                   token["rstrip"].flag_or(false), token["single_word"].flag_or(false)};
    pipeline.tokens[id].special = entry.special;
    if (!token["normalized"].flag()) {
      pipeline.raw_added_tokens.add(content, entry);
    } else if (const std::string normalized = pipeline.normalize(content); !normalized.empty()) {
      list.limit(normalized_bytes += normalized.size(), kMostAddedBytes, "bytes of tokens");
      pipeline.normalized_added_tokens.add(normalized, entry);
      if (!entry.special) pipeline.tokens[id].spelling = normalized;
    }
  }
  return added;
}

Ids read_tokenizer(const JsonView& file, Stages& pipeline) {
  // Truncation and padding belong to a call in `transformers`, which overrides the stored ones.
  file.allow_keys({"version", "truncation", "padding", "added_tokens", "normalizer", "pre_tokenizer", "model",
                   "post_processor", "decoder"});
  file["version"].allow({"1.0"});
  const JsonView model = file["model"];
  const ModelType type = read_model_type(model);
  model["vocab"].limit(model["vocab"].json().items.size(), kMostTokens, "tokens");
  const Ids ids =
      (type == ModelType::unigram ? read_scored_vocabulary : read_vocabulary)(model["vocab"], pipeline.tokens);
  const size_t size = pipeline.tokens.size();
  const bool has_trie = type != ModelType::bpe || model["ignore_merges"].flag_or(false);
  limit_spellings(model["vocab"], pipeline.tokens, has_trie ? kMostTokenBytes : SIZE_MAX);

  read_normalizer(file["normalizer"], pipeline);
  read_pre_tokenizer(file["pre_tokenizer"], pipeline);
  Ids added = read_added_tokens(file["added_tokens"], ids, pipeline);
  read_post_processor(file["post_processor"], pipeline);
  read_decoder(file["decoder"], pipeline);
  const std::span<const Token> vocabulary(pipeline.tokens.data(), size);
  if (type == ModelType::bpe) read_bpe(model, vocabulary, ids, pipeline);
  if (type == ModelType::word_piece) read_word_piece(model, vocabulary, ids, pipeline);
  if (type == ModelType::unigram) read_unigram(model, vocabulary, pipeline);
  return added;
}

// A role that the configuration does not mention goes to the token that usually has it.
void read_roles(const JsonView& config, const Ids& added, Stages& pipeline) {
  const auto role = [&](std::string_view key, std::initializer_list<std::string_view> usual) -> std::optional<int32_t> {
    if (const JsonView named = config[key]; !named.absent()) return look_up(named, content_of(named), added);
    for (const std::string_view token : usual) {
      if (added.contains(token)) return added.find(token);
    }
    return std::nullopt;
  };
  const bool is_of_encoder = !config["cls_token"].absent();  // ModernBERT's has a GPT's end token, and no use for it
  pipeline.begin_id = role("bos_token", {is_of_encoder ? "<s>" : kEndToken, "<s>"});
  pipeline.end_id = role("eos_token", {is_of_encoder ? kT5EndToken : kEndToken, kT5EndToken});
  pipeline.pad_id = role("pad_token", {kBertPadToken, kT5PadToken});
  pipeline.cls_id = role("cls_token", {kClsToken, "<s>"});
  pipeline.sep_id = role("sep_token", {kSepToken, pipeline.cls_id ? kT5EndToken : kSepToken});
  pipeline.mask_id = role("mask_token", {kMaskToken, "<mask>"});
  pipeline.named_unknown_id = config["unk_token"].absent() ? pipeline.unknown_id : role("unk_token", {});
  while (const auto id = added.find(sentinel_token(std::ssize(pipeline.sentinel_ids))))
    pipeline.sentinel_ids.push_back(*id);
}

void read_config(const JsonView& config, const Ids& added, Stages& pipeline) {
  read_roles(config, added, pipeline);
  const JsonView templates = config["chat_template"];  // one, or a list by name
  if (templates.is(Json::Kind::string)) pipeline.chat_template = templates.string();
  for (const Json& named : templates.json().items)
    if (named["name"].scalar == "default") pipeline.chat_template = templates.item(named)["template"].string();
  // Versions of `transformers` differ in which of the two files they believe.
  if (pipeline.spells_bytes()) {
    config["add_prefix_space"].allow({pipeline.prefix_space == PrefixSpace::always});
  }
  config["split_special_tokens"].allow({false});
  config["truncation_side"].allow({"right"});
  pipeline.cleans_up_spaces =
      config["clean_up_tokenization_spaces"].flag_or(false) && !dynamic_cast<const Bpe*>(pipeline.model.get());
  pipeline.model_reads_segments = pipeline.cls_id && pipeline.pair.back().segment == 1;
  if (const JsonView names = config["model_input_names"]; !names.absent()) {
    pipeline.model_reads_segments =
        std::ranges::any_of(names.array(), [](const Json& name) { return name.scalar == "token_type_ids"; });
  }
}

}  // namespace

int32_t read_id(const JsonView& id, size_t tokens) {
  if (id.id() >= tokens) id.damaged("holds an id that is not in the vocabulary");
  return static_cast<int32_t>(id.id());
}

ModelType read_model_type(const JsonView& model) {
  const JsonView type = model["type"];
  type.allow({"BPE", "WordPiece", "Unigram"});
  // Old files leave it out.
  if (type.absent() ? model["vocab"].is(Json::Kind::list) : type.string() == "Unigram") return ModelType::unigram;
  const bool word_piece = type.absent() ? !model["max_input_chars_per_word"].absent() : type.string() == "WordPiece";
  return word_piece ? ModelType::word_piece : ModelType::bpe;
}

std::shared_ptr<const Stages> read_pipeline(StoredFiles files) {
  auto pipeline = std::make_shared<Stages>();
  const Description description = describe_tokenizer(files);
  Ids added;
  naming_file(description.tokenizer_path, [&] { added = read_tokenizer(JsonView(description.tokenizer), *pipeline); });
  naming_file(files.path(TokenizerFiles::kConfigName),
              [&] { read_config(JsonView(description.config), added, *pipeline); });
  if (files.has(kChatTemplateName))
    pipeline->chat_template = decode_text(files.contents(kChatTemplateName), files.path(kChatTemplateName),
                                          kDefaultEncoding, TextForm::as_written);
  pipeline->files = std::move(files);
  pipeline->is_as_stored = description.is_as_stored && !has_needless_merge_lists(description.tokenizer);
  return pipeline;
}

}  // namespace heed::data
