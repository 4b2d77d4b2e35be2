// Reads the parts of a tokenizer.json that come before and after its model.
#include <heed/autograd/error.h>
#include <heed/data/text/strings.h>
#include <heed/data/tokenizers/byte_level.h>
#include <heed/data/tokenizers/files.h>
#include <heed/data/tokenizers/pattern_split.h>
#include <heed/data/tokenizers/precompiled.h>
#include <heed/data/tokenizers/unigram.h>
#include <heed/data/tokenizers/wordpiece.h>

namespace heed::data {
namespace {

// Of regular expressions, the few that SentencePiece's models come with.
Normalizer read_replace(const JsonView& part) {
  part.allow_keys({"type", "pattern", "content"});
  const JsonView regex = part["pattern"]["Regex"];
  regex.allow({" {2,}", " +", "\\s+"});
  const std::string pattern = (regex.absent() ? part["pattern"]["String"] : regex).string();
  if (pattern.empty()) part["pattern"]["String"].refuse();
  part["pattern"].limit(pattern.size(), kLongestReplacement, "bytes");
  part["content"].limit(part["content"].string().size(), kLongestReplacement, "bytes");
  MatchLength match = [pattern](std::string_view text) { return text.starts_with(pattern) ? pattern.size() : 0; };
  if (!regex.absent()) {
    match = [pattern](std::string_view text) -> size_t {
      if (pattern == "\\s+") return text.size() - trim_start(text).size();
      const size_t spaces = std::min(text.find_first_not_of(' '), text.size());
      return spaces > 1 || pattern == " +" ? spaces : 0;
    };
  }
  return [match, content = part["content"].string()](std::string_view text, Origins* origins) {
    return replace_matches(text, origins, match, content);
  };
}

Normalizer read_plain_normalizer(const JsonView& part) {
  const std::string& type = part["type"].string();
  if (type == "Replace") return read_replace(part);
  if (type == "Precompiled") {
    part.allow_keys({"type", "precompiled_charsmap"});
    return Precompiled(part["precompiled_charsmap"].string());
  }
  if (type == "Strip") {
    part.allow_keys({"type", "strip_left", "strip_right"});
    return [left = part["strip_left"].flag(), right = part["strip_right"].flag()](
               std::string_view text, Origins* origins) { return strip_ends(text, origins, left, right); };
  }
  part["type"].allow({"NFC", "NFD", "NFKC", "NFKD", "Lowercase", "StripAccents"});
  part.allow_keys({"type"});
  return type == "Lowercase" ? lower_case : type == "StripAccents" ? drop_marks : unicode_form(type);
}

void check_byte_level(const JsonView& part) {
  if (part["type"].string() != "ByteLevel") part["type"].refuse();
  part.allow_keys({"type", "add_prefix_space", "trim_offsets", "use_regex"});
}

PrefixSpace read_metaspace(const JsonView& part) {
  if (part["type"].string() != "Metaspace") part["type"].refuse();
  part.allow_keys({"type", "replacement", "str_rep", "add_prefix_space", "prepend_scheme", "split"});
  part["replacement"].allow({kSpaceMark});
  part["split"].allow({true});
  part["prepend_scheme"].allow({"always", "first", "never"});
  const std::string& scheme = part["prepend_scheme"].json().scalar;
  if (scheme == "never" || !part["add_prefix_space"].flag_or(true)) return PrefixSpace::never;
  return scheme == "first" ? PrefixSpace::at_start : PrefixSpace::always;
}

std::unique_ptr<PreTokenizer> read_split(const JsonView& split, const JsonView& bytes) {
  constexpr size_t kLongestPattern = 2000;
  split.allow_keys({"type", "pattern", "behavior", "invert"});
  split["behavior"].allow({"Isolated"});
  split["invert"].allow({false});
  const std::string& pattern = split["pattern"]["Regex"].string();
  split["pattern"].limit(pattern.size(), kLongestPattern, "bytes");
  check_byte_level(bytes);
  for (const char* option : {"use_regex", "add_prefix_space"})
    if (bytes[option].flag()) bytes[option].refuse();
  return split_by_pattern(pattern);
}

// The sequences that heed implements: Digits or Split and then ByteLevel, or WhitespaceSplit and then Metaspace.
std::unique_ptr<PreTokenizer> read_pre_tokenizer_pair(const JsonView& list) {
  if (list.array().empty()) list.refuse();
  const JsonView first = list.item(list.array()[0]), second = list.item(list.array()[1]);
  if (list.array().size() > 2) list.item(list.array()[2])["type"].refuse();
  if (first["type"].string() == "Split") return read_split(first, second);
  const bool digits = first["type"].string() == "Digits";
  if (!digits && first["type"].string() != "WhitespaceSplit") first["type"].refuse();
  if (second["type"].string() != (digits ? "ByteLevel" : "Metaspace")) second["type"].refuse();
  if (digits) {
    first.allow_keys({"type", "individual_digits"});
    check_byte_level(second);
    second["use_regex"].allow({true});
    if (second["add_prefix_space"].flag()) second["add_prefix_space"].refuse();  // it would go before every numeral
    return std::make_unique<DigitsThenBytes>(first["individual_digits"].flag());
  }
  const PrefixSpace prefix = read_metaspace(second);
  if (prefix == PrefixSpace::at_start) second["prepend_scheme"].refuse();
  return std::make_unique<Metaspace>(/*drops_white_space=*/true, prefix == PrefixSpace::always);
}

// `texts` is how many texts the template must hold: A, or A and then B.
Template read_template(const JsonView& list, const JsonView& processor, int texts, const Stages& pipeline) {
  constexpr size_t kMostParts = 100;
  list.limit(list.array().size(), kMostParts, "parts");
  Template parts;
  int found = 0;
  for (const Json& value : list.array()) {
    const bool is_text = !list.item(value)["Sequence"].absent();
    const JsonView part = list.item(value)[is_text ? "Sequence" : "SpecialToken"];
    part["type_id"].allow({0, 1});
    const int32_t segment = part["type_id"].json().scalar == "1" ? 1 : 0;
    if (is_text) {
      if (part["id"].string() != (found == 0 ? "A" : "B")) part["id"].refuse();
      parts.push_back({.text = found++, .segment = segment});
      continue;
    }
    const JsonView ids = processor["special_tokens"][part["id"].string()]["ids"];
    list.limit(parts.size() + ids.array().size(), kMostParts, "parts");
    for (const Json& id : ids.array()) {
      parts.push_back({.id = read_id(ids.item(id), pipeline.tokens.size()), .segment = segment});
    }
  }
  if (found != texts) list.damaged(fmt::format("should hold {} texts, not {}", texts, found));
  return parts;
}

// BERT's and RoBERTa's templates, given by their two tokens alone.
void read_fixed_template(const JsonView& part, bool roberta, Stages& pipeline) {
  part.allow_keys({"type", "cls", "sep", "trim_offsets", "add_prefix_space"});
  const auto marker = [&](const JsonView& pair) {
    if (pair.array().size() != 2) pair.damaged("should be a token and its id");
    return TemplatePart{.id = read_id(pair.item(pair.array()[1]), pipeline.tokens.size())};
  };
  const TemplatePart sep = marker(part["sep"]);
  pipeline.pair = pipeline.single = {marker(part["cls"]), {.text = 0}, sep};
  if (roberta) pipeline.pair.push_back(sep);
  const int32_t segment = roberta ? 0 : 1;
  pipeline.pair.push_back({.text = 1, .segment = segment});
  pipeline.pair.push_back({.id = sep.id, .segment = segment});
}

// The one sequence that heed implements: bytes, less the prefix space.
void check_decoder_sequence(const JsonView& list) {
  if (list.array().size() != 2) list.refuse();
  check_byte_level(list.item(list.array()[0]));
  const Json& strip = list.array()[1];
  if (strip["type"].scalar != "Strip" || strip["content"].scalar != " " || strip["start"].scalar != "1" ||
      strip["stop"].scalar != "0") {
    list.refuse();
  }
}

}  // namespace

void read_normalizer(const JsonView& part, Stages& pipeline) {
  if (part.absent()) return;
  std::vector<Normalizer>& steps = pipeline.normalizers;
  if (part["type"].string() == "Sequence") {
    const JsonView list = part["normalizers"];
    for (const Json& step : list.array()) read_normalizer(list.item(step), pipeline);
  } else if (part["type"].string() == "BertNormalizer") {
    part.allow_keys({"type", "clean_text", "handle_chinese_chars", "strip_accents", "lowercase"});
    if (part["clean_text"].flag()) steps.emplace_back(clean_text);
    if (part["handle_chinese_chars"].flag()) steps.emplace_back(isolate_ideographs);
    if (part["strip_accents"].flag_or(part["lowercase"].flag())) steps.emplace_back(strip_accents);
    if (part["lowercase"].flag()) steps.emplace_back(lower_case);
  } else {
    steps.push_back(read_plain_normalizer(part));
  }
  constexpr size_t kMostSteps = 32;
  part.limit(steps.size(), kMostSteps, "steps");
}

void read_pre_tokenizer(const JsonView& part, Stages& pipeline) {
  if (part.absent()) return;
  const std::string& type = part["type"].string();
  if (type == "BertPreTokenizer") {
    part.allow_keys({"type"});
    pipeline.pre_tokenizer = std::make_unique<BertPreTokenizer>();
  } else if (type == "Metaspace") {
    const PrefixSpace prefix = read_metaspace(part);
    if (prefix == PrefixSpace::at_start) pipeline.prefix_space = prefix;
    pipeline.pre_tokenizer = std::make_unique<Metaspace>(/*drops_white_space=*/false, prefix == PrefixSpace::always);
  } else if (type == "Sequence") {
    const JsonView list = part["pretokenizers"];
    if (list.array().size() == 1) return read_pre_tokenizer(list.item(list.array()[0]), pipeline);
    pipeline.pre_tokenizer = read_pre_tokenizer_pair(list);
  } else {
    check_byte_level(part);
    part["use_regex"].allow({true});
    if (part["add_prefix_space"].flag()) pipeline.prefix_space = PrefixSpace::always;
    pipeline.pre_tokenizer = std::make_unique<ByteLevel>();
  }
}

void read_post_processor(const JsonView& part, Stages& pipeline) {
  if (part.absent()) return;
  const std::string& type = part["type"].string();
  if (type == "Sequence") {  // Llama 3's is a ByteLevel and then a template
    const JsonView list = part["processors"];
    if (list.array().size() != 2) list.refuse();
    check_byte_level(list.item(list.array()[0]));
    for (const Json& step : list.array()) read_post_processor(list.item(step), pipeline);
  } else if (type == "TemplateProcessing") {
    pipeline.single = read_template(part["single"], part, 1, pipeline);
    if (!part["pair"].absent()) pipeline.pair = read_template(part["pair"], part, 2, pipeline);
  } else if (type == "BertProcessing") {
    read_fixed_template(part, /*roberta=*/false, pipeline);
  } else {
    type == "RobertaProcessing" ? read_fixed_template(part, /*roberta=*/true, pipeline) : check_byte_level(part);
    pipeline.trims_offsets = part["trim_offsets"].flag_or(true);
    pipeline.trimming_spares_prefix = part["add_prefix_space"].flag_or(true);
  }
}

void read_decoder(const JsonView& part, Stages& pipeline) {
  if (part.absent()) part.refuse();  // that would mean spaces between the tokens
  const std::string& type = part["type"].string();
  if (type == "Fuse") {
    pipeline.decoder = [](std::string_view token, bool) { return std::string(token); };
  } else if (type == "WordPiece") {
    part["prefix"].allow({kContinuation});
    pipeline.decoder = [clean_up = part["cleanup"].flag()](std::string_view token, bool first) {
      return decode_word_piece(token, first, clean_up);
    };
  } else if (type == "Metaspace") {
    pipeline.strips_prefix_space = read_metaspace(part) != PrefixSpace::never;
    pipeline.decoder = [](std::string_view token, bool) { return replace_all(token, kSpaceMark, " "); };
  } else {
    pipeline.strips_prefix_space = type == "Sequence";
    pipeline.strips_prefix_space ? check_decoder_sequence(part["decoders"]) : check_byte_level(part);
    pipeline.decoder = [](std::string_view token, bool) { return decode_byte_level(token); };
  }
}

}  // namespace heed::data
