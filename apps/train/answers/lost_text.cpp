#include <heed/apps/train/answers/lost_text.h>
#include <heed/autograd/error.h>
#include <heed/data/text/strings.h>

namespace heed::train {

std::string describe_lost_text(const data::Tokenizer& tokenizer, std::string_view text, std::string_view source) {
  const std::vector<std::string> unknown = tokenizer.unknown_characters(text);
  const std::string accents = describe_lost_accents(tokenizer, text);
  if (unknown.empty()) return accents.empty() ? "" : fmt::format("{}: {}", source, accents);
  const auto shown = transformed(unknown, [](const std::string& character) {
    const unsigned char first = character[0];
    return first < ' ' ? fmt::format("U+{:04X}", first) : '"' + character + '"';
  });
  return tr("{}: the tokenizer has no token for {} of its characters, and reads them as unknown: {}{}", source,
            unknown.size(), data::short_list(shown, " "), accents.empty() ? "" : "; " + accents);
}

std::string describe_lost_accents(const data::Tokenizer& tokenizer, std::string_view text) {
  if (!tokenizer.strips_accents(text)) return "";
  return R"(the tokenizer strips the accents, so that "má" and "ma" are one word to this model; a multilingual one, such as )"
         "FacebookAI/xlm-roberta-base, keeps them";
}

std::string describe_truncation(int64_t truncated, int64_t texts, int64_t context) {
  if (truncated == 0) return "";
  return tr("{} of {} inputs are longer than the context of {} tokens, and are truncated to it", truncated, texts,
            context);
}

void check_tokenizer_fits(const data::Tokenizer& tokenizer, int64_t vocabulary, std::string_view folder) {
  for (int64_t id = vocabulary; id < tokenizer.size(); ++id) {
    if (tokenizer.is_special(static_cast<int32_t>(id))) continue;
    fail("{}: the tokenizer has {} tokens, but the model only {}. Use the tokenizer that it was trained with", folder,
         tokenizer.size(), vocabulary);
  }
}

}  // namespace heed::train
