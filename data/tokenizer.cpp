#include <heed/autograd/error.h>
#include <heed/data/detail/file.h>
#include <heed/data/detail/tokenizer_json.h>
#include <heed/data/detail/unicode.h>
#include <heed/data/tokenizer.h>

#include <filesystem>
#include <unordered_set>
#include <utility>

namespace heed::data {
namespace {

using detail::Character;

constexpr int64_t kSmallestBpe = 257;

std::string replace_invalid_bytes(std::string_view bytes) {
  std::string text;
  detail::for_each_character(bytes, [&](const Character& character) { text += detail::to_utf8(character.code); });
  return text;
}

std::string escape(const Character& character) {
  switch (character.code) {
    case '\n': return "\\n";
    case '\r': return "\\r";
    case '\t': return "\\t";
    default: break;
  }
  const bool control = character.code < 0x20 || (character.code >= 0x7F && character.code < 0xA0);
  if (character.valid && !control) return std::string(character.bytes);
  std::string escaped;
  for (const char byte : character.bytes) escaped += fmt::format("\\x{:02X}", static_cast<unsigned char>(byte));
  return escaped;
}

}  // namespace

Tokenizer::Tokenizer(std::shared_ptr<const detail::Pipeline> pipeline) : pipeline_(std::move(pipeline)) {}

// A new tokenizer is read from its own tokenizer.json, so it cannot differ from the one that is loaded later.
Tokenizer Tokenizer::train_characters(std::string_view text) {
  return from_files({detail::write_character_tokenizer(detail::learn_characters(detail::to_nfc(text)))}, "new");
}

Tokenizer Tokenizer::train_bpe(std::string_view text, int64_t size) {
  if (size < kSmallestBpe) {
    fail(
        "a byte-level vocabulary needs at least {} tokens (256 bytes and the end token), not {}; ask for more, or use "
        "the character tokenizer",
        kSmallestBpe, size);
  }
  return from_files({detail::write_byte_level_tokenizer(detail::learn_byte_pairs(detail::to_nfc(text), size - 1))},
                    "new");
}

Tokenizer Tokenizer::load(const std::string& folder) {
  const std::filesystem::path tokenizer = std::filesystem::path(folder) / TokenizerFiles::kTokenizerName;
  const std::filesystem::path config = std::filesystem::path(folder) / TokenizerFiles::kConfigName;
  TokenizerFiles files{detail::read_file(tokenizer.string())};
  if (std::error_code error; std::filesystem::exists(config, error)) files.config = detail::read_file(config.string());
  return from_files(files, folder);
}

Tokenizer Tokenizer::from_files(const TokenizerFiles& files, const std::string& source) {
  return Tokenizer(detail::read_pipeline(files, source));
}

TokenizerFiles Tokenizer::to_files(int64_t model_max_length) const {
  return {pipeline_->json, detail::write_config(*pipeline_, model_max_length)};
}

std::vector<int32_t> Tokenizer::encode(std::string_view text, const EncodeOptions& options) const {
  return pipeline_->encode(text, options.parse_special_tokens);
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
  detail::for_each_character(pipeline_->normalize(text), [&](const Character& character) {
    if (seen.insert(character.code).second && !pipeline_->covers(character.bytes)) {
      unknown.push_back(detail::to_utf8(character.code));
    }
  });
  return unknown;
}

int64_t Tokenizer::size() const { return std::ssize(pipeline_->tokens); }

std::optional<int32_t> Tokenizer::end_id() const { return pipeline_->end_id; }

std::optional<int32_t> Tokenizer::unknown_id() const { return pipeline_->unknown_id; }

const std::string& Tokenizer::token(int32_t id) const { return pipeline_->token(id).spelling; }

std::string Tokenizer::readable_token(int32_t id) const {
  std::string readable;
  detail::for_each_character(pipeline_->decoder(token(id)),
                             [&](const Character& character) { readable += escape(character); });
  return readable;
}

StreamDecoder::StreamDecoder(Tokenizer tokenizer, const DecodeOptions& options)
    : tokenizer_(std::move(tokenizer)), options_(options) {}

std::string StreamDecoder::push(int32_t id) {
  const detail::Token& token = tokenizer_.pipeline_->token(id);
  if (token.special && options_.skip_special_tokens) return {};
  const std::string bytes = unfinished_ + tokenizer_.pipeline_->decoder(token.spelling);
  const size_t finished = bytes.size() - detail::unfinished_bytes(bytes);
  unfinished_ = bytes.substr(finished);
  return replace_invalid_bytes(std::string_view(bytes).substr(0, finished));
}

std::string StreamDecoder::finish() { return replace_invalid_bytes(std::exchange(unfinished_, {})); }

}  // namespace heed::data
