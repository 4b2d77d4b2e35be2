#include <heed/autograd/error.h>
#include <heed/autograd/io/files.h>
#include <heed/data/detail/on_all_threads.h>
#include <heed/data/text.h>
#include <heed/data/text/strings.h>
#include <heed/data/text/unicode.h>
#include <heed/data/tokenizer.h>
#include <heed/data/tokenizers/files.h>

#include <algorithm>
#include <filesystem>
#include <unordered_set>
#include <utility>

namespace heed::data {
namespace {

// `text` is normalised.
Vocabulary learn_vocabulary(std::string_view text, const TokenizerOptions& options) {
  const SpecialTokens specials = special_tokens(options);
  const int64_t reserved = std::ssize(specials.first) + std::ssize(specials.last);
  if (options.method == TokenizerMethod::characters) return learn_characters(text);
  if (options.method == TokenizerMethod::wordpiece) {
    return learn_word_pieces(text, std::max(options.size, reserved) - reserved, options.keeps_rare_words);
  }
  if (options.size < 256 + reserved) {
    fail(
        "a byte-level vocabulary needs at least {} tokens (256 bytes and {}), not {}; ask for more, or use the "
        "character tokenizer",
        256 + reserved, reserved == 1 ? "the end token" : fmt::format("{} special tokens", reserved), options.size);
  }
  return learn_byte_pairs(text, options.size - reserved, wants_prefix_space(options));
}

std::string replace_invalid_bytes(std::string_view bytes) {
  std::string text;
  for_each_character(bytes, [&](const Character& character) { text += to_utf8(character.code); });
  return text;
}

// What `transformers` calls clean_up_tokenization_spaces.
std::string clean_up_spaces(std::string text) {
  for (const std::string_view spaced : {" .", " ?", " !", " ,", " ' ", " n't", " 'm", " 's", " 've", " 're"}) {
    text = replace_all(text, spaced, trim_end(spaced.substr(1)));
  }
  return text;
}

// Where the end of `text` begins that further text could make one of those.
size_t start_of_open_space(std::string_view text) {
  return std::min(text.find(' ', text.find_last_not_of(" 'nvr") + 1), text.size());
}

}  // namespace

Tokenizer::Tokenizer(std::shared_ptr<const Stages> pipeline) : pipeline_(std::move(pipeline)) {}

// A new tokenizer is read from its own tokenizer.json, so it cannot differ from the one that is loaded later.
Tokenizer Tokenizer::train(std::string_view text, const TokenizerOptions& options) {
  if (options.sentinels < 0 || options.sentinels > (options.family == TokenizerFamily::t5 ? kMaxSentinels : 0)) {
    fail("cannot add {} sentinels: a T5 tokenizer has up to {}, and any other has none", options.sentinels,
         kMaxSentinels);
  }
  const auto build = [&](const Vocabulary& learned) { return from_files({write_tokenizer(options, learned)}, "new"); };
  const Tokenizer untrained = build({});
  return build(learn_vocabulary(untrained.pipeline_->normalize(text), options));
}

Tokenizer Tokenizer::train_characters(std::string_view text) {
  return train(text, {.method = TokenizerMethod::characters});
}

Tokenizer Tokenizer::train_bpe(std::string_view text, int64_t size) {
  return train(text, {.method = TokenizerMethod::bpe, .size = size});
}

Tokenizer Tokenizer::load(const std::string& folder) {
  StoredFiles files{folder, {}};
  for (const std::string_view name : kTokenizerFileNames) files.read(name);
  if (!files.has(TokenizerFiles::kTokenizerName)) {
    for (const std::string_view name : kOlderVocabularyNames) files.read(name);
  }
  return Tokenizer(read_pipeline(std::move(files)));
}

Tokenizer Tokenizer::from_files(const TokenizerFiles& files, const std::string& source) {
  StoredFiles stored{source, {{TokenizerFiles::kTokenizerName, files.tokenizer}}};
  if (!files.config.empty()) stored.by_name[TokenizerFiles::kConfigName] = files.config;
  return Tokenizer(read_pipeline(std::move(stored)));
}

TokenizerFiles Tokenizer::to_files(int64_t model_max_length, bool with_segments) const {
  return {write_tokenizer(*pipeline_), write_config(*pipeline_, model_max_length, with_segments).indented()};
}

void Tokenizer::save(const std::string& folder, int64_t model_max_length, bool with_segments) const {
  const TokenizerFiles files = to_files(model_max_length, with_segments);
  replace_file(std::filesystem::path(folder) / TokenizerFiles::kTokenizerName, files.tokenizer);
  replace_file(std::filesystem::path(folder) / TokenizerFiles::kConfigName, files.config);
}

Tokenizer Tokenizer::with_end_after_text(bool adds_end) const {
  if (adds_end && !end_id()) fail("the model's tokenizer has no end token, so nothing can mark where a prompt ends");
  return from_files(
      {write_with_end(*pipeline_, adds_end ? end_id() : std::nullopt), write_config(*pipeline_, 0).indented()}, "new");
}

Tokenizer Tokenizer::with_characters(std::span<const std::string> characters) const {
  return from_files(write_with_characters(*pipeline_, characters), "new");
}

const std::string& Tokenizer::chat_template() const { return pipeline_->chat_template; }

Tokenizer Tokenizer::with_chat_template(std::string_view jinja) const {
  Json config = write_config(*pipeline_, 0);
  config.set("chat_template", jinja);
  return from_files({write_tokenizer(*pipeline_), config.indented()}, "new");
}

std::vector<int32_t> Tokenizer::encode(std::string_view text, const EncodeOptions& options) const {
  return pipeline_->encode(text, options.parse_special_tokens);
}

std::vector<std::vector<int32_t>> Tokenizer::encode_each(std::span<const std::string> texts,
                                                         const EncodeOptions& options) const {
  std::vector<std::vector<int32_t>> ids(texts.size());
  detail::on_all_threads(std::ssize(texts), /*grain=*/64, [&](int64_t i) { ids[i] = encode(texts[i], options); });
  return ids;
}

std::string Tokenizer::decode(std::span<const int32_t> ids, const DecodeOptions& options) const {
  StreamDecoder stream(*this, options);
  std::string text;
  for (const int32_t id : ids) text += stream.push(id);
  text += stream.finish();
  return text;
}

std::vector<std::string> Tokenizer::unknown_characters(std::string_view text) const {
  std::unordered_set<char32_t> seen;
  std::vector<std::string> unknown;
  if (pipeline_->covers_everything) return unknown;
  const auto look_between_added = [&](std::string_view part, std::optional<int32_t> id) {
    if (id) return;
    for_each_character(part, [&](const Character& character) {
      if (seen.insert(character.code).second && !pipeline_->covers(character.bytes)) {
        unknown.push_back(to_utf8(character.code));
      }
    });
  };
  pipeline_->raw_added_tokens.split(text, false, [&](std::string_view raw, std::optional<int32_t> id) {
    if (!id) pipeline_->normalized_added_tokens.split(pipeline_->normalize(raw), false, look_between_added);
  });
  return unknown;
}

bool Tokenizer::strips_accents(std::string_view text) const {
  if (has_accents(pipeline_->normalize("á"))) return false;
  constexpr int64_t kMostWordsPerAccent = 50;  // the odd "café" of an English text is not mistaken for another word
  int64_t words = 0, accented = 0;
  for (size_t begin = 0, end = 0; (begin = text.find_first_not_of(" \t\n", end)) != text.npos; ++words) {
    end = text.find_first_of(" \t\n", begin);
    accented += has_accents(text.substr(begin, end - begin));
  }
  return accented > 0 && accented * kMostWordsPerAccent >= words;
}

int64_t Tokenizer::size() const { return std::ssize(pipeline_->tokens); }

std::optional<int32_t> Tokenizer::end_id() const { return pipeline_->end_id; }

std::optional<int32_t> Tokenizer::unknown_id() const { return pipeline_->unknown_id; }

std::optional<int32_t> Tokenizer::pad_id() const { return pipeline_->pad_id; }

std::optional<int32_t> Tokenizer::cls_id() const { return pipeline_->cls_id; }

std::optional<int32_t> Tokenizer::sep_id() const { return pipeline_->sep_id; }

std::optional<int32_t> Tokenizer::mask_id() const { return pipeline_->mask_id; }

std::optional<int32_t> Tokenizer::sentinel_id(int64_t index) const {
  if (index < 0 || index >= std::ssize(pipeline_->sentinel_ids)) return std::nullopt;
  return pipeline_->sentinel_ids[index];
}

bool Tokenizer::is_special(int32_t id) const { return pipeline_->token(id).special; }

const std::string& Tokenizer::token(int32_t id) const { return pipeline_->token(id).spelling; }

std::string Tokenizer::readable_token(int32_t id) const {
  return on_one_line(pipeline_->decoder(token(id), /*first=*/true));
}

StreamDecoder::StreamDecoder(Tokenizer tokenizer, const DecodeOptions& options)
    : tokenizer_(std::move(tokenizer)), options_(options) {}

std::string StreamDecoder::push(int32_t id) {
  if (id >= tokenizer_.size()) return {};
  const Token& token = tokenizer_.pipeline_->token(id);
  if (token.special && options_.skip_special_tokens) return {};
  const bool first = std::exchange(first_, false);
  std::string bytes = unfinished_ + tokenizer_.pipeline_->decoder(token.spelling, first);
  if (first && tokenizer_.pipeline_->strips_prefix_space && bytes.starts_with(' ')) bytes.erase(0, 1);
  const bool cleans_up = tokenizer_.pipeline_->cleans_up_spaces;
  size_t finished = bytes.size() - unfinished_bytes(bytes);
  if (cleans_up) finished = std::min(finished, start_of_open_space(bytes));
  unfinished_ = bytes.substr(finished);
  const std::string text = replace_invalid_bytes(std::string_view(bytes).substr(0, finished));
  return cleans_up ? clean_up_spaces(text) : text;
}

std::string StreamDecoder::finish() {
  const std::string text = replace_invalid_bytes(std::exchange(unfinished_, {}));
  return tokenizer_.pipeline_->cleans_up_spaces ? clean_up_spaces(text) : text;
}

}  // namespace heed::data
