#include <heed/apps/pipeline/pipeline.h>
#include <heed/apps/train/answers/batches.h>
#include <heed/apps/train/answers/lost_text.h>
#include <heed/autograd/io/json.h>
#include <heed/autograd/translation.h>
#include <heed/data/text/strings.h>

#include <algorithm>

namespace heed {

std::vector<std::string> describe_unknown_text(const data::Tokenizer& tokenizer, const std::vector<std::string>& texts,
                                               const std::vector<std::vector<int32_t>>* known_ids) {
  constexpr size_t kBytesSampled = 1 << 16;
  std::vector<std::string> warnings, typed, doubtful;
  std::string sample, suspects;
  for (const std::string& text : texts) {
    typed.push_back(known_ids ? text : train::with_own_masks(text, tokenizer));
    if (sample.size() < kBytesSampled) (sample += text.substr(0, kBytesSampled)) += ' ';
  }
  if (std::string lost = train::describe_lost_accents(tokenizer, sample); !lost.empty())
    warnings.push_back(std::move(lost));

  // The characters that spell a special token need no tokens of their own.
  const std::optional<int32_t> id = tokenizer.unknown_id();
  const auto encoded =
      tokenizer.encode_each(known_ids ? std::vector<std::string>() : typed, {.parse_special_tokens = true});
  const std::vector<std::vector<int32_t>>& ids = known_ids ? *known_ids : encoded;
  for (size_t i = 0; i < typed.size(); ++i) {
    if (id && std::ranges::find(ids[i], *id) == ids[i].end()) continue;
    for (const int32_t token : ids[i]) {
      if (token == id || !tokenizer.is_special(token)) continue;
      const std::string& spelling = tokenizer.token(token);
      if (const size_t at = typed[i].find(spelling); at != std::string::npos) typed[i].erase(at, spelling.size());
    }
    suspects += doubtful.emplace_back(std::move(typed[i]));
  }

  const std::vector<std::string> unknown = tokenizer.unknown_characters(suspects);
  const auto shown = transformed(unknown, [](const std::string& character) { return Json(character).text(); });
  // WordPiece gives up a whole word that is very long, or that has a letter in a position where it never saw one.
  const auto gives_unknown = [&](const std::string& text) {
    return std::ranges::count(tokenizer.encode(text), id) > 0;
  };
  if (!unknown.empty()) {
    warnings.push_back(translated("characters that the model never saw in training are read as unknown: ") +
                       data::short_list(shown, " "));
  } else if (id && std::ranges::any_of(doubtful, gives_unknown)) {
    warnings.emplace_back(
        tr("some words cannot be spelled with the model's tokens, and are read as unknown; `tokenize` shows which"));
  }
  return warnings;
}

}  // namespace heed
