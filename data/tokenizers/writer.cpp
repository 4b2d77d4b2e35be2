#include <heed/autograd/error.h>
#include <heed/data/tokenizers/files.h>
#include <heed/data/tokenizers/wordpiece.h>

#include <algorithm>

namespace heed::data {
namespace {

Json stage_of_type(const char* type) { return Json::object({{"type", type}}); }

Json write_normalizer(const TokenizerOptions& options) {
  const bool wordpiece = options.method == TokenizerMethod::wordpiece;
  if (!wordpiece && !options.lowercase) return stage_of_type("NFC");
  const Json second =
      wordpiece ? write_bert_normalizer(/*isolates_ideographs=*/true, /*strips_accents=*/false, options.lowercase)
                : stage_of_type("Lowercase");
  return Json::object({{"type", "Sequence"}, {"normalizers", Json::array({stage_of_type("NFC"), second})}});
}

Json write_pre_tokenizer(const TokenizerOptions& options) {
  if (options.method == TokenizerMethod::characters) return {};
  if (options.method == TokenizerMethod::wordpiece) return stage_of_type("BertPreTokenizer");
  return write_byte_level(wants_prefix_space(options));
}

Json write_decoder(const TokenizerOptions& options) {
  if (options.method == TokenizerMethod::characters) return stage_of_type("Fuse");
  if (options.method == TokenizerMethod::wordpiece) return write_word_piece_decoder();
  if (!wants_prefix_space(options)) return write_pre_tokenizer(options);
  const Json strip = Json::object({{"type", "Strip"}, {"content", " "}, {"start", 1}, {"stop", 0}});
  return Json::object({{"type", "Sequence"}, {"decoders", Json::array({write_pre_tokenizer(options), strip})}});
}

Json write_post_processor(TokenizerFamily family, const std::vector<std::string>& tokens) {
  if (family == TokenizerFamily::gpt) return {};
  const auto marker = [&](std::string_view token) {
    return Marker{token, std::find(tokens.begin(), tokens.end(), token) - tokens.begin()};
  };
  return family == TokenizerFamily::bert ? write_template(marker(kSepToken), marker(kClsToken))
                                         : write_template(marker(kT5EndToken));
}

Json write_model(const TokenizerOptions& options, const Vocabulary& learned, const std::vector<std::string>& tokens) {
  const bool wordpiece = options.method == TokenizerMethod::wordpiece;
  const std::string_view unknown = special_tokens(options).unknown;
  Json model =
      Json::object({{"type", wordpiece ? "WordPiece" : "BPE"}, {"unk_token", unknown.empty() ? Json() : unknown}});
  Json& ids = model.member("vocab");
  for (size_t id = 0; id < tokens.size(); ++id) ids.add(tokens[id], id);
  if (wordpiece) {
    model.add("continuing_subword_prefix", kContinuation);
    model.add("max_input_chars_per_word", kLongestWord);
    return model;
  }
  std::vector<Json>& merges = model.add("merges", Json::array()).items;
  for (const Pair pair : learned.merges)  // of bytes, among which a space is "Ġ"
    merges.emplace_back(learned.tokens[left_of(pair)] + ' ' + learned.tokens[right_of(pair)]);
  return model;
}

// The tokenizer.json that says all of a pipeline.
Json whole_file(const Stages& pipeline) {
  Json file = describe_tokenizer(pipeline.files).tokenizer;
  if (!has_needless_merge_lists(file)) return file;
  for (Json& merge : file.member("model").member("merges").items) {
    if (merge.kind == Json::Kind::list) merge = merge.items[0].scalar + ' ' + merge.items[1].scalar;
  }
  return file;
}

}  // namespace

bool has_needless_merge_lists(const Json& file) {
  bool has_lists = false;
  for (const Json& merge : file["model"]["merges"].items) {
    has_lists = has_lists || merge.kind == Json::Kind::list;
    // `tokenizers` takes a string that starts with "#version" for the first line of a merges.txt.
    for (const Json& token : merge.items)
      if (token.scalar.find(' ') != std::string::npos || token.scalar.starts_with("#version")) return false;
  }
  return has_lists;
}

Json write_added_token(Json id, std::string_view content, const std::vector<JsonField>& flags) {
  Json token = Json::object({{"id", std::move(id)}, {"content", content}});
  for (const char* flag : {"single_word", "lstrip", "rstrip", "normalized", "special"}) token.add(flag, false);
  for (const auto& [flag, value] : flags) token.set(flag, value);
  return token;
}

Json write_word_piece_decoder() {
  return Json::object({{"type", "WordPiece"}, {"prefix", kContinuation}, {"cleanup", true}});
}

Json write_bert_normalizer(bool isolates_ideographs, bool strips_accents, bool lowercase) {
  return Json::object({{"type", "BertNormalizer"},
                       {"clean_text", true},
                       {"handle_chinese_chars", isolates_ideographs},
                       {"strip_accents", strips_accents},
                       {"lowercase", lowercase}});
}

Json write_byte_level(bool prefix_space) {
  return Json::object(
      {{"type", "ByteLevel"}, {"add_prefix_space", prefix_space}, {"trim_offsets", true}, {"use_regex", true}});
}

Json write_template(const Marker& end, const std::optional<Marker>& first) {
  const auto part = [](const char* kind, std::string_view id, int segment) {
    return Json::object({{kind, Json::object({{"id", id}, {"type_id", segment}})}});
  };
  Json specials;
  const auto special = [&](const Marker& marker, int segment) {
    specials.set(marker.token, Json::object({{"id", marker.token},
                                             {"ids", Json::array({marker.id})},
                                             {"tokens", Json::array({marker.token})}}));
    return part("SpecialToken", marker.token, segment);
  };
  std::vector<Json> single;
  if (first) single.push_back(special(*first, 0));
  single.insert(single.end(), {part("Sequence", "A", 0), special(end, 0)});
  std::vector<Json> pair = single;
  pair.insert(pair.end(), {part("Sequence", "B", first ? 1 : 0), special(end, first ? 1 : 0)});
  return Json::object(
      {{"type", "TemplateProcessing"}, {"single", single}, {"pair", pair}, {"special_tokens", specials}});
}

Json write_roberta_template(const Marker& end, const Marker& first, bool trims_offsets, bool prefix_space) {
  return Json::object({{"type", "RobertaProcessing"},
                       {"sep", Json::array({end.token, end.id})},
                       {"cls", Json::array({first.token, first.id})},
                       {"trim_offsets", trims_offsets},
                       {"add_prefix_space", prefix_space}});
}

std::string sentinel_token(int64_t index) { return fmt::format("<extra_id_{}>", index); }

SpecialTokens special_tokens(const TokenizerOptions& options) {
  SpecialTokens specials;
  if (options.family == TokenizerFamily::bert) {
    specials.unknown = kBertUnknownToken;
    for (const auto token : {kBertPadToken, kBertUnknownToken, kClsToken, kSepToken, kMaskToken}) {
      specials.first.emplace_back(token);
    }
    return specials;
  }
  const bool t5 = options.family == TokenizerFamily::t5;
  if (t5) specials.first = {std::string(kT5PadToken), std::string(kT5EndToken)};
  if (options.method != TokenizerMethod::bpe) {
    specials.unknown = kUnknownToken;
    (t5 ? specials.first : specials.last).emplace_back(kUnknownToken);
  }
  if (!t5) specials.last.emplace_back(kEndToken);
  for (int64_t index = options.sentinels - 1; index >= 0; --index) specials.last.push_back(sentinel_token(index));
  return specials;
}

std::string write_tokenizer(const TokenizerOptions& options, const Vocabulary& learned) {
  std::vector<std::string> tokens;
  std::vector<Json> added;
  const auto add_special = [&](const std::string& token) {
    // A byte-level word carries the space before it, so a token that stands for words must take that space too.
    const bool hides_words = token == kMaskToken || token.starts_with("<extra_id_");
    added.push_back(write_added_token(tokens.size(), token,
                                      {{"lstrip", hides_words && wants_prefix_space(options)}, {"special", true}}));
    tokens.push_back(token);
  };
  const SpecialTokens specials = special_tokens(options);
  for (const std::string& token : specials.first) add_special(token);
  tokens.insert(tokens.end(), learned.tokens.begin(), learned.tokens.end());
  for (const std::string& token : specials.last) add_special(token);
  Json file = Json::object({{"version", "1.0"},
                            {"truncation", {}},
                            {"padding", {}},
                            {"added_tokens", added},
                            {"normalizer", write_normalizer(options)},
                            {"pre_tokenizer", write_pre_tokenizer(options)},
                            {"post_processor", write_post_processor(options.family, tokens)},
                            {"decoder", write_decoder(options)}});
  file.add("model", write_model(options, learned, tokens));
  return file.indented();
}

std::string write_tokenizer(const Stages& pipeline) {
  if (pipeline.is_as_stored) return pipeline.files.contents(TokenizerFiles::kTokenizerName);
  return whole_file(pipeline).indented();
}

std::string write_with_end(const Stages& pipeline, std::optional<int32_t> end) {
  Json file = whole_file(pipeline);
  file.set("post_processor", end ? write_template({pipeline.token(*end).spelling, *end}) : Json());
  return file.indented();
}

Json write_config(const Stages& pipeline, int64_t model_max_length, bool with_segments) {
  const auto name = [&](std::optional<int32_t> id) { return id ? pipeline.token(*id).spelling : Json(); };
  Json config = Json::object({{"tokenizer_class", "PreTrainedTokenizerFast"},
                              {"bos_token", name(pipeline.begin_id)},
                              {"eos_token", name(pipeline.end_id)},
                              {"unk_token", name(pipeline.named_unknown_id)}});
  for (const auto& [role, id] : {std::pair{"pad_token", pipeline.pad_id}, std::pair{"cls_token", pipeline.cls_id},
                                 std::pair{"sep_token", pipeline.sep_id}, std::pair{"mask_token", pipeline.mask_id}}) {
    if (id) config.add(role, name(id));
  }
  std::vector<Json> sentinels, inputs = {"input_ids", "attention_mask"};
  for (const int32_t id : pipeline.sentinel_ids) sentinels.push_back(name(id));
  if (!sentinels.empty()) config.add("additional_special_tokens", sentinels);
  if (with_segments && pipeline.model_reads_segments) inputs.emplace(inputs.begin() + 1, "token_type_ids");
  config.add("model_max_length", model_max_length);
  config.add("model_input_names", inputs);
  config.add("add_prefix_space", pipeline.prefix_space == PrefixSpace::always);
  config.add("clean_up_tokenization_spaces", pipeline.cleans_up_spaces);
  if (!pipeline.chat_template.empty()) config.add("chat_template", pipeline.chat_template);
  return config;
}

}  // namespace heed::data
