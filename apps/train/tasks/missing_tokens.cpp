#include <heed/apps/train/answers/batches.h>
#include <heed/apps/train/metrics/writing.h>
#include <heed/apps/train/tasks/table_data.h>
#include <heed/autograd/autograd.h>
#include <heed/autograd/io/json.h>
#include <heed/autograd/translation.h>
#include <heed/data/text/strings.h>
#include <heed/data/text/unicode.h>

#include <set>

namespace heed::train {
namespace {

// Those that are unknown, dropped as white space, or normalized into others.
std::vector<std::string> lost_characters(const data::Tokenizer& tokenizer, const WrittenTargets& targets) {
  std::set<char32_t> codes;
  for (int64_t i = 0; i < targets.count; ++i) {
    data::for_each_character(data::to_nfc(targets.at(i)),
                             [&](const data::Character& character) { codes.insert(character.code); });
  }
  std::vector<std::string> lost;
  for (const char32_t code : codes) {
    const std::string character = data::to_utf8(code);
    const std::vector<int32_t> ids = tokenizer.encode(character);
    const bool is_unknown = std::find(ids.begin(), ids.end(), tokenizer.unknown_id()) != ids.end();
    // SentencePiece marks its words with "▁", so no token can stand for that character.
    const bool is_changed = code != ' ' && code != U'▁' && tokenizer.decode(ids).find(character) == std::string::npos;
    if (is_unknown || is_changed) lost.push_back(character);
  }
  return lost;
}

// Of an even sample of the targets, those that do not come back from their tokens.
struct RoundTrips {
  int64_t tried = 0, failed = 0;
  std::string example;
};

RoundTrips try_round_trips(const data::Tokenizer& tokenizer, const WrittenTargets& targets) {
  constexpr int64_t kMostTried = 2000;
  RoundTrips trips{std::min(targets.count, kMostTried), 0, ""};
  for (int64_t i = 0; i < trips.tried; ++i) {
    const std::string target = data::to_nfc(targets.at(evenly_spread(i, trips.tried, targets.count)));
    const std::string written = tokenizer.decode(tokenizer.encode(target));
    if (is_same_writing(target, written)) continue;
    std::string example = fmt::format("{} becomes {}", Json(target).text(), Json(written).text());
    if (trips.failed++ == 0 || example.size() < trips.example.size()) trips.example = std::move(example);
  }
  return trips;
}

// New rows start round that of the unknown token, which stood for their characters until now, or else round the mean.
// They are spread as widely as the old: fine-tuning hardly moves a T5's large embeddings, and would not part them.
Tensor with_new_rows(const Tensor& table, int64_t first, int64_t end, std::optional<int32_t> unknown, RandomKey key) {
  const int64_t width = table.shape(1), kept = std::min(first, table.shape(0));
  std::vector<float> values = table.to_vector<float>();
  std::vector<double> sums(width), squares(width);
  for (int64_t row = 0; row < kept; ++row) {
    for (int64_t column = 0; column < width; ++column) {
      const double value = values[row * width + column];
      sums[column] += value;
      squares[column] += value * value;
    }
  }
  values.resize(std::max(table.shape(0), end) * width);
  const std::vector<float> noise = normal({end - kept, width}, key).to_vector<float>();
  for (int64_t i = 0; i < std::ssize(noise); ++i) {
    const int64_t column = i % width;
    const double average = sums[column] / kept, variance = squares[column] / kept - average * average;
    const double center = unknown && *unknown < kept ? values[*unknown * width + column] : average;
    values[kept * width + i] = static_cast<float>(center + std::sqrt(std::max(variance, 0.0)) * noise[i]);
  }
  return tensor(values, {-1, width});
}

std::string describe_added(const std::vector<std::string>& characters) {
  const auto shown = transformed(characters, [](const std::string& character) { return Json(character).text(); });
  return tr("Added tokens for {} of the targets that the tokenizer could not write: {}",
            data::count_of(std::ssize(characters), "character"), data::short_list(shown, " "));
}

// Frees the new tokens, which may have taken spare rows that the file suppresses. And suppresses the unknown token,
// which a pretrained model has learned to write in their place.
std::string with_bans_for(int64_t first_added, const data::Tokenizer& tokenizer, const std::string& generation_config) {
  if (generation_config.find(':') == std::string::npos) return generation_config;
  Json config = Json::parse(generation_config), banned = Json::array();
  const std::optional<int32_t> unknown = tokenizer.unknown_id();
  if (unknown && unknown != tokenizer.end_id()) banned.items.emplace_back(*unknown);
  for (const Json& item : config["suppress_tokens"].items) {
    const auto id = static_cast<int64_t>(JsonView(item, "suppress_tokens").id());
    if (id != unknown && (id < first_added || id >= tokenizer.size())) banned.items.push_back(item);
  }
  config.set("suppress_tokens", std::move(banned));
  return config.indented();
}

}  // namespace

std::string add_missing_tokens(const Request& request, const WrittenTargets& targets, Start& start) {
  data::Tokenizer& tokenizer = start.tokenizer;
  if (request.resumes() || !start.settings.from) return {};
  const std::vector<std::string> lost = lost_characters(tokenizer, targets);
  if (lost.empty() && try_round_trips(tokenizer, targets).failed == 0) return {};

  const int64_t first = tokenizer.size();
  const bool is_frozen = start.settings.has_adapters();
  if (!is_frozen) tokenizer = tokenizer.with_characters(lost);
  if (const auto [tried, failed, example] = try_round_trips(tokenizer, targets); failed > 0) {
    const std::string fault = fmt::format("{}: the tokenizer of {} cannot write {} of {} tried: {}",
                                          request.files.train, request.settings.from.value_or(""),
                                          data::with_commas(failed), data::count_of(tried, "target"), example);
    constexpr int64_t kRowsPerOddity = 100;
    if (is_frozen && !lost.empty() && failed * kRowsPerOddity > tried)
      fail("{}. Adapters cannot learn new tokens; give --lora 0", fault);
    if (!lost.empty() && failed * kRowsPerOddity > tried) {
      fail(
          "{}. More tokens would not help; start from a model that reads bytes, such as facebook/bart-base with `train "
          "t5` or openai-community/gpt2 with `train gpt`, or leave out --from",
          fault);
    }
    request.warn(fault);
  }
  if (lost.empty() || is_frozen) return {};

  const int64_t end = tokenizer.size();
  if (end == first) return describe_added(lost);  // it had the tokens, but never gave them
  for (auto& [name, table] : start.weights) {
    if (name == "tokens.weight" || name == "output.weight")
      table =
          with_new_rows(table, first, end, tokenizer.unknown_id(), RandomKey(request.seed()) / "added tokens" / name);
  }
  start.config.vocabulary = std::max(start.config.vocabulary, end);
  if (!start.config.logits_bias.empty()) start.config.logits_bias.resize(start.config.vocabulary);
  start.generation_config = with_bans_for(first, tokenizer, start.generation_config);
  return describe_added(lost);
}

}  // namespace heed::train
