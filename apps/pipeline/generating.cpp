#include <heed/apps/pipeline/pipeline.h>

namespace heed {

// An encoder's source keeps its end token.
std::vector<int32_t> Pipeline::read_prompt(const std::string& text, std::vector<std::string>& warnings) const {
  std::vector<int32_t> ids = tokenizer_.with_template(tokenizer_.encode(text, {.parse_special_tokens = true}));
  for (const int32_t id : ids) {
    if (id >= config().vocabulary)
      fail("the tokenizer knows {}, but this model has no vector for it; leave it out", tokenizer_.token(id));
  }
  // A model that learned from many texts has read its begin token before each.
  if (ids.empty() && generation_config_.find("\"bos_token_id\"") == std::string::npos)
    ids = {train::token_before_text(tokenizer_).value_or(0)};

  const int64_t context = config().context;
  if (std::ssize(ids) <= context) return ids;
  const bool has_encoder = config().body() == nn::BodyKind::encoder_decoder;
  warnings.push_back(fmt::format("the {} has {} tokens; the model sees only the {} {}",
                                 has_encoder ? "source" : "prompt", ids.size(), has_encoder ? "first" : "last",
                                 context));
  if (has_encoder) ids.erase(ids.begin() + context - 1, ids.end() - 1);
  return ids;
}

Warned<std::vector<Generated>> Pipeline::generate_each(const Texts& prompts, const WritingOptions& options,
                                                       const Drawing& drawing) const {
  require(nn::HeadKind::next_token);
  if (train::replies_in_template(tokenizer_, columns_)) return chat_each({}, prompts, options, drawing);
  nn::GenerationOptions how = train::generation_options(options, config(), tokenizer_, generation_config_);
  return write_each(prompts, how, drawing, continues_text(), std::bind_front(&Pipeline::read_prompt, this));
}

bool Pipeline::continues_text() const {
  return train::continues_text(config(), tokenizer_) && !train::replies_in_template(tokenizer_, columns_);
}

Warned<std::vector<Generated>> Pipeline::write_each(
    const Texts& prompts, nn::GenerationOptions& how, const Drawing& drawing, bool continues,
    const std::function<std::vector<int32_t>(const std::string&, std::vector<std::string>&)>& read) const {
  how.same_as_alone = true;
  std::map<std::string, uint64_t> own_repeats;
  std::map<std::string, uint64_t>& repeats = drawing.repeats ? *drawing.repeats : own_repeats;

  // A model that answers learned from cells with no spaces round them, and a blank gets a blank.
  Warned<std::vector<Generated>> results{{prompts.size(), {{{}, nn::StopReason::end_token}, ""}}, {}};
  Texts texts;
  std::vector<size_t> asked;
  for (size_t i = 0; i < prompts.size(); ++i) {
    std::string text = composed(prompts[i]);
    if (!continues) text.erase(text.find_last_not_of(" \t\n") + 1).erase(0, text.find_first_not_of(" \t\n"));
    if (!continues && text.empty()) continue;
    texts.push_back(std::move(text));
    asked.push_back(i);
  }
  results.warnings = describe_unknown_text(tokenizer_, texts);
  std::vector<std::vector<int32_t>> inputs;
  std::vector<RandomKey> keys;
  for (const std::string& text : texts) {
    inputs.push_back(read(text, results.warnings));
    keys.push_back(RandomKey(drawing.seed) / text / repeats[text]++);
  }

  // Beam search is certain of no token until it ends.
  const bool streams = drawing.on_text && prompts.size() == 1 && (continues || how.read_text) && how.beams == 1;
  data::StreamDecoder decoder(tokenizer_);
  if (streams) drawing.on_text("");  // the prompt is accepted
  if (streams)
    how.goes_on = [&](int32_t id) {
      return drawing.on_text(decoder.push(id)), !drawing.is_enough || !drawing.is_enough();
    };
  const std::vector<nn::Generation> written = nn::generate_each(model_, inputs, how, keys);
  for (size_t i = 0; i < written.size(); ++i)
    results[asked[i]] = {written[i], train::text_of_written(tokenizer_, written[i].ids)};
  if (drawing.on_text && prompts.size() == 1) drawing.on_text(streams ? decoder.finish() : results[0].text);
  return results;
}

}  // namespace heed
