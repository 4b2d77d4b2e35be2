#include <heed/apps/train/answers/writing.h>
#include <heed/autograd/error.h>
#include <heed/autograd/io/json.h>
#include <heed/nn/generation/generation_config.h>

namespace heed::train {
namespace {

nn::GenerationOptions own_options(const nn::Config& model, const data::Tokenizer& tokenizer,
                                  const std::string& generation_config, double usual_temperature) {
  const bool has_encoder = model.body() == nn::BodyKind::encoder_decoder;
  nn::GenerationOptions options{.sampling = {.temperature = usual_temperature}};
  if (!continues_text(model, tokenizer)) options.max_tokens = model.context;
  // A model that has a file names its own banned tokens. Only the rows that no token has are added.
  options.banned_tokens = unwritable_tokens(tokenizer, model.vocabulary);
  if (!generation_config.empty() || has_encoder)
    std::erase_if(options.banned_tokens, [size = tokenizer.size()](int32_t id) { return id < size; });

  const int64_t default_tokens = options.max_tokens;
  options = nn::apply_generation_config(generation_config, options);
  // That limit only keeps other tools within the table of positions. Here the window slides.
  if (!has_encoder && options.max_length == model.context) {
    options.max_tokens = default_tokens;
    options.max_length = INT64_MAX;
  }
  return options;
}

}  // namespace

nn::GenerationOptions generation_options(const WritingOptions& given, const nn::Config& model,
                                         const data::Tokenizer& tokenizer, const std::string& generation_config) {
  const bool is_open = !given.beams && !given.temperature;
  const bool samples = given.asks_to_sample() || (is_open && model.body() == nn::BodyKind::decoder);
  nn::GenerationOptions options = own_options(model, tokenizer, generation_config, samples ? kUsualTemperature : 0);
  if (given.max_tokens) options.max_tokens = *given.max_tokens, options.max_length = INT64_MAX;
  if (given.min_tokens) options.min_tokens = *given.min_tokens, options.min_length = 0;
  options.length_penalty = given.length_penalty.value_or(options.length_penalty);
  options.early_stopping = given.early_stopping.value_or(options.early_stopping);
  options.no_repeat_ngram = given.no_repeat_ngram.value_or(options.no_repeat_ngram);
  options.repetition_penalty = given.repetition_penalty.value_or(options.repetition_penalty);
  options.beams = given.beams.value_or(given.asks_to_sample() ? 1 : options.beams);

  nn::Sampling& sampling = options.sampling;
  if (given.asks_to_sample()) {
    sampling = {given.temperature.value_or(sampling.temperature > 0 ? sampling.temperature : kUsualTemperature),
                given.top_k.value_or(sampling.top_k), given.top_p.value_or(sampling.top_p)};
  } else if (!is_open) {
    sampling.temperature = 0;
  } else if (options.beams > 1 && sampling.temperature > 0) {
    fail(
        "{}: do_sample with num_beams samples within a beam search, which heed does not implement; give --beams or "
        "--temperature",
        nn::kGenerationConfigName);
  }
  keep_characters_whole(options, tokenizer);
  return options;
}

nn::GenerationOptions chat_options(const WritingOptions& given, const nn::Config& model,
                                   const data::Tokenizer& tokenizer, const std::string& generation_config,
                                   const data::ChatTemplate& layout) {
  constexpr int64_t kUsualReplyTokens = 1024;
  WritingOptions with_length = given;
  if (!given.max_tokens && generation_config.find("\"max_new_tokens\"") == std::string::npos)
    with_length.max_tokens = std::min(kUsualReplyTokens, model.context);
  nn::GenerationOptions options = generation_options(with_length, model, tokenizer, generation_config);
  if (options.end_tokens.empty() && model.end_token >= 0) options.end_tokens = {model.end_token};
  options.end_tokens.push_back(layout.end_of_turn());
  std::erase(options.banned_tokens, options.end_tokens.back());
  return options;
}

bool replies(const data::Tokenizer& tokenizer) {
  const std::vector<int32_t> frame = tokenizer.with_template(std::vector<int32_t>{-1});
  return frame.back() == tokenizer.end_id();
}

std::vector<int32_t> unwritable_tokens(const data::Tokenizer& tokenizer, int64_t vocabulary) {
  std::vector<int32_t> ids;
  for (const std::optional<int32_t> id : {tokenizer.pad_id(), tokenizer.unknown_id()})
    if (id && id != tokenizer.end_id()) ids.push_back(*id);
  for (int64_t id = tokenizer.size(); id < vocabulary; ++id) ids.push_back(static_cast<int32_t>(id));
  return ids;
}

std::optional<int32_t> token_before_text(const data::Tokenizer& tokenizer) {
  for (const std::string_view gap : {"\n", " "}) {
    const std::vector<int32_t> ids = tokenizer.encode(gap);
    if (ids.size() == 1 && ids[0] != tokenizer.unknown_id()) return ids[0];
  }
  return std::nullopt;
}

void keep_characters_whole(nn::GenerationOptions& options, const data::Tokenizer& tokenizer) {
  options.may_follow = [tokenizer, most = options.max_tokens](std::span<const int32_t> written, int32_t id) {
    constexpr size_t kMostWaiting = 3;  // bytes of a character
    data::StreamDecoder decoder(tokenizer);
    for (const int32_t earlier : written.last(std::min(written.size(), kMostWaiting))) decoder.push(earlier);
    std::string piece = decoder.push(id);
    if (std::ssize(written) + 1 == most) piece += decoder.finish();
    return piece.find("\uFFFD") == std::string::npos;
  };
}

std::string text_of_written(const data::Tokenizer& tokenizer, std::span<const int32_t> ids) {
  std::vector<int32_t> own(ids.begin(), ids.end());
  for (const int32_t id : tokenizer.with_template({})) std::erase(own, id);
  return tokenizer.decode(own);
}

std::string generation_config_for(const nn::Config& model, const data::Tokenizer& tokenizer,
                                  const std::string& inherited, std::optional<int32_t> begin) {
  if (nn::apply_generation_config(inherited, {.max_tokens = -1}).max_tokens >= 0) return inherited;
  const bool has_encoder = model.body() == nn::BodyKind::encoder_decoder;
  Json config = inherited.empty() ? Json() : Json::parse(inherited);
  const bool is_inherited = !config.items.empty();
  config.set(has_encoder ? "max_new_tokens" : "max_length", model.context);
  if (is_inherited) return config.indented();

  const std::optional<int32_t> end = tokenizer.end_id();
  config.add("pad_token_id", tokenizer.pad_id().value_or(end.value_or(0)));
  if (has_encoder) config.add("decoder_start_token_id", model.start_token);
  if (!begin) begin = token_before_text(tokenizer);
  if (continues_text(model, tokenizer) && (begin || end)) config.add("bos_token_id", begin ? begin : end);
  const std::vector<int32_t> banned = unwritable_tokens(tokenizer, model.vocabulary);
  if (!banned.empty()) config.add("suppress_tokens", banned);
  if (end) config.add("eos_token_id", end);
  return config.indented();
}

}  // namespace heed::train
