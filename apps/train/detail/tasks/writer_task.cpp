#include <heed/apps/train/detail/tasks/writer_task.h>

#include <iterator>
#include <sstream>

namespace heed::train::detail {
namespace {

constexpr const char *kGenerationNote = "generation_config", *kBiasNote = "logits_bias";

// A classifier's folder has its family's model_type too.
void require_writer(const std::string& from, nn::ModelKind wanted) {
  const nn::ModelKind kind = nn::model_kind(from);
  if (kind == wanted) return;
  const char* other = kind == nn::ModelKind::gpt2 ? "a GPT; use `train gpt`"
                      : kind == nn::ModelKind::encoder_decoder
                          ? "a T5 or a BART; use `train t5`"
                          : "a model that does not write; start from a GPT, a T5 or a BART";
  fail("--from: {} holds {}", from, other);
}

}  // namespace

Origin<nn::Gpt2Config> find_gpt_origin(const Request& request, const FreshStart<nn::Gpt2Config>& start_fresh) {
  const auto load = [](const std::string& from) {
    require_writer(from, nn::ModelKind::gpt2);
    return nn::load_gpt2(from);
  };
  return find_origin<nn::Gpt2Config>(request, load, start_fresh);
}

Origin<nn::T5Config> find_encoder_decoder_origin(const Request& request, const FreshStart<nn::T5Config>& start_fresh) {
  const auto load = [](const std::string& from) {
    require_writer(from, nn::ModelKind::encoder_decoder);
    return nn::load_encoder_decoder(from);
  };
  auto origin = find_origin<nn::T5Config>(request, load, start_fresh);
  std::istringstream bias(request.saved_note(kBiasNote));
  if (request.resumes()) origin.base.logits_bias.assign(std::istream_iterator<float>(bias), {});
  if (origin.settings.dropout == 0.0) origin.base.attention_dropout = origin.base.hidden_dropout = 0;
  return origin;
}

std::string inherited_generation_config(const Request& request) {
  if (request.resumes() || !request.settings.from) return request.saved_note(kGenerationNote);
  return nn::read_generation_config(request.settings.from.value_or(""));
}

Record with_writer_notes(Record notes, const nn::Gpt2Config&, const std::string& generation_config) {
  notes[kGenerationNote] = generation_config;
  return notes;
}

Record with_writer_notes(Record notes, const nn::T5Config& config, const std::string& generation_config) {
  for (const float value : config.logits_bias) notes[kBiasNote] += fmt::format("{} ", value);
  notes[kGenerationNote] = generation_config;
  return notes;
}

}  // namespace heed::train::detail
