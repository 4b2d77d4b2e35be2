#include <heed/apps/train/detail/tasks/writer_task.h>

#include <iterator>
#include <sstream>

namespace heed::train::detail {
namespace {

constexpr const char *kGenerationNote = "generation_config", *kBiasNote = "logits_bias";

// Calls visit(name, member) for each number, switch or choice that only a start from another model sets.
template <typename Config, typename Visit>
void for_inherited_numbers(Config& config, const Visit& visit) {
  visit("tied", config.tied);
  visit("padding_token", config.padding_token);
  if constexpr (requires { config.scales_scores; }) {
    visit("scales_scores", config.scales_scores);
    visit("scales_by_depth", config.scales_by_depth);
  } else {
    visit("family", config.family);
    visit("decoder_layers", config.decoder_layers);
    visit("head_size", config.head_size);
    visit("gated", config.gated);
    visit("scales_output", config.scales_output);
    visit("scales_tokens", config.scales_tokens);
    visit("attention_dropout", config.attention_dropout);
    visit("hidden_dropout", config.hidden_dropout);
  }
}

template <typename Config>
Record with_inherited_numbers(Record notes, const Config& config, const std::string& generation_config) {
  for_inherited_numbers(
      config, [&](const char* key, auto value) { notes[key] = fmt::format("{}", static_cast<double>(value)); });
  notes[kGenerationNote] = generation_config;
  return notes;
}

std::string saved_note(const Request& request, const std::string& key) {
  if (!request.resumes()) return "";
  const Record& notes = request.folder.saved()->notes;
  return notes.contains(key) ? notes.at(key) : "";
}

template <typename Config>
void restore_inherited_numbers(const Request& request, Config& config) {
  for_inherited_numbers(config, [&]<typename T>(const char* key, T& value) {
    if (const std::string note = saved_note(request, key); !note.empty())
      value = static_cast<T>(parse_number<double>(note, fmt::format("the {} of the checkpoint", key)));
  });
}

// A classifier's folder has its family's model_type too.
void require_writer(const std::string& from, nn::ModelKind wanted) {
  const nn::ModelKind kind = nn::model_kind(from);
  if (kind == wanted) return;
  const char* other = kind == nn::ModelKind::gpt2 ? "a GPT; use `train gpt`"
                      : kind == nn::ModelKind::t5 ? "a T5 or a BART; use `train t5`"
                                                  : "a model that does not write; start from a GPT, a T5 or a BART";
  fail("--from: {} holds {}", from, other);
}

}  // namespace

Origin<nn::Gpt2Config> find_gpt_origin(const Request& request, const FreshStart<nn::Gpt2Config>& start_fresh) {
  const auto load = [](const std::string& from) {
    require_writer(from, nn::ModelKind::gpt2);
    return nn::load_gpt2(from);
  };
  auto origin = find_origin<nn::Gpt2Config>(request, load, start_fresh);
  restore_inherited_numbers(request, origin.base);
  return origin;
}

Origin<nn::T5Config> find_encoder_decoder_origin(const Request& request, const FreshStart<nn::T5Config>& start_fresh) {
  const auto load = [](const std::string& from) {
    require_writer(from, nn::ModelKind::t5);
    return nn::load_encoder_decoder(from);
  };
  auto origin = find_origin<nn::T5Config>(request, load, start_fresh);
  restore_inherited_numbers(request, origin.base);
  std::istringstream bias(saved_note(request, kBiasNote));
  if (request.resumes()) origin.base.logits_bias.assign(std::istream_iterator<float>(bias), {});
  if (origin.settings.dropout == 0.0) origin.base.attention_dropout = origin.base.hidden_dropout = 0;
  return origin;
}

std::string inherited_generation_config(const Request& request) {
  if (request.resumes() || !request.settings.from) return saved_note(request, kGenerationNote);
  return nn::read_generation_config(request.settings.from.value_or(""));
}

Record with_writer_notes(Record notes, const nn::Gpt2Config& config, const std::string& generation_config) {
  return with_inherited_numbers(std::move(notes), config, generation_config);
}

Record with_writer_notes(Record notes, const nn::T5Config& config, const std::string& generation_config) {
  for (const float value : config.logits_bias) notes[kBiasNote] += fmt::format("{} ", value);
  return with_inherited_numbers(std::move(notes), config, generation_config);
}

}  // namespace heed::train::detail
