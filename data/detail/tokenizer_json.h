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

std::shared_ptr<const Pipeline> read_pipeline(const TokenizerFiles& files, const std::string& source);

// Each writes a tokenizer.json, with the special tokens after the learned ones.
std::string write_character_tokenizer(BpeVocabulary vocabulary);
std::string write_byte_level_tokenizer(BpeVocabulary vocabulary);

std::string write_config(const Pipeline& pipeline, int64_t model_max_length);

}  // namespace heed::data::detail
