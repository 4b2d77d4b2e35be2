// Between texts and a model that writes: a GPT that continues a text or replies to it, or an encoder-decoder.
#pragma once

#include <heed/data/chat.h>
#include <heed/data/table.h>
#include <heed/nn/generation/decoding.h>

namespace heed::train {

inline constexpr double kUsualTemperature = 0.8;

// How to write. What is left out is as the model's generation_config.json says, or else as heed does: a GPT samples at
// that temperature, and an encoder-decoder takes the likeliest token.
struct WritingOptions {
  std::optional<int64_t> max_tokens = {}, min_tokens = {};
  std::optional<double> temperature = {};  // these three turn the model's beams off
  std::optional<int64_t> top_k = {};
  std::optional<double> top_p = {};
  std::optional<int64_t> beams = {};  // and this its sampling
  std::optional<double> length_penalty = {};
  std::optional<nn::EarlyStopping> early_stopping = {};
  std::optional<int64_t> no_repeat_ngram = {};
  std::optional<double> repetition_penalty = {};

  bool asks_to_sample() const { return temperature != 0.0 && (temperature || top_k || top_p); }
};

nn::GenerationOptions generation_options(const WritingOptions& given, const nn::Config& model,
                                         const data::Tokenizer& tokenizer, const std::string& generation_config);

// The same for a reply in a chat, which ends with its turn.
nn::GenerationOptions chat_options(const WritingOptions& given, const nn::Config& model,
                                   const data::Tokenizer& tokenizer, const std::string& generation_config,
                                   const data::ChatTemplate& layout);

// Whether a GPT that has learned from these columns did so through its chat template.
inline bool replies_in_template(const data::Tokenizer& tokenizer, const data::Columns& learned) {
  return !tokenizer.chat_template().empty() && !learned.second.empty();
}

// Whether the GPT that has this tokenizer replies to a prompt: then the template puts the end token between the two.
bool replies(const data::Tokenizer& tokenizer);
inline bool continues_text(const nn::Config& model, const data::Tokenizer& tokenizer) {
  return model.body() == nn::BodyKind::decoder && !replies(tokenizer);
}

// To a model that learned from one long text, a beginning is what follows a line break, or a space if it has seen none.
std::optional<int32_t> token_before_text(const data::Tokenizer& tokenizer);

// The tokens that stand for no text: padding, the unknown one, and any rows of the model that the tokenizer lacks.
std::vector<int32_t> unwritable_tokens(const data::Tokenizer& tokenizer, int64_t vocabulary);

// Makes sampling draw again where a byte token would spoil a character, or leave the last one unfinished.
void keep_characters_whole(nn::GenerationOptions& options, const data::Tokenizer& tokenizer);

// Without the tokens of the template, such as the <s> that a BART writes first.
std::string text_of_written(const data::Tokenizer& tokenizer, std::span<const int32_t> ids);

// The generation_config.json to save. Without a limit there, `transformers` stops after 20 tokens, and its pipelines
// run past the last position. A model that came with a file keeps the rest of it. `begin` is what a GPT has read
// before each of its documents.
std::string generation_config_for(const nn::Config& model, const data::Tokenizer& tokenizer,
                                  const std::string& inherited, std::optional<int32_t> begin = {});

}  // namespace heed::train
