// tokenizer.json and tokenizer_config.json, as the `tokenizers` and `transformers` libraries read them.
#pragma once

#include <heed/data/detail/pipeline.h>
#include <heed/data/detail/trainers.h>
#include <heed/data/tokenizer.h>

#include <memory>
#include <string>

namespace heed::data::detail {

inline constexpr std::string_view kEndToken = "<|endoftext|>";
inline constexpr std::string_view kUnknownToken = "<unk>";
inline constexpr std::string_view kBertPadToken = "[PAD]";
inline constexpr std::string_view kBertUnknownToken = "[UNK]";
inline constexpr std::string_view kClsToken = "[CLS]";
inline constexpr std::string_view kSepToken = "[SEP]";
inline constexpr std::string_view kMaskToken = "[MASK]";
inline constexpr std::string_view kT5PadToken = "<pad>";
inline constexpr std::string_view kT5EndToken = "</s>";
std::string sentinel_token(int64_t index);

// The special tokens of a new tokenizer, in the order of their ids.
struct SpecialTokens {
  std::vector<std::string> first;  // before the learned tokens
  std::vector<std::string> last;   // after them
  std::string_view unknown;        // one of these, or empty
};
SpecialTokens special_tokens(const TokenizerOptions& options);

// A GPT reads running text, but BERT and T5 read sentences, whose first word has no space of its own.
inline bool wants_prefix_space(const TokenizerOptions& options) {
  return options.method == TokenizerMethod::bpe && options.family != TokenizerFamily::gpt;
}

std::shared_ptr<const Pipeline> read_pipeline(const TokenizerFiles& files, const std::string& source);

std::string write_tokenizer(const TokenizerOptions& options, const Vocabulary& learned);
// The pipeline's tokenizer.json, with a template that adds `end` after a text, or nothing.
std::string write_with_end(const Pipeline& pipeline, std::optional<int32_t> end);
std::string write_config(const Pipeline& pipeline, int64_t model_max_length);

}  // namespace heed::data::detail
