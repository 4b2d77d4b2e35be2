#include <heed/apps/train/metrics/rouge.h>
#include <heed/apps/train/metrics/writing.h>
#include <heed/data/text/unicode.h>

#include <algorithm>

namespace heed::train {
namespace {

// With `keeps_breaks`, a line break between two words is a word too.
std::vector<std::string> words_between_spaces(std::string_view text, bool keeps_breaks) {
  constexpr std::string_view kSpaces = " \t\n\r";
  std::vector<std::string> words;
  for (size_t start = 0, end = 0; (start = text.find_first_not_of(kSpaces, end)) != text.npos;) {
    if (keeps_breaks && end > 0) words.insert(words.end(), std::count(&text[end], &text[start], '\n'), "\n");
    end = text.find_first_of(kSpaces, start);
    words.emplace_back(text.substr(start, end - start));
  }
  return words;
}

metrics::Fraction units_in_place(const std::string& reference, const std::string& output, metrics::TextUnit unit) {
  const auto units_of = [unit](const std::string& text) {
    return unit == metrics::TextUnit::word ? words_between_spaces(text, false) : metrics::characters_of(text);
  };
  const std::vector<std::string> expected = units_of(reference), written = units_of(output);
  metrics::Fraction right{0, std::ssize(expected)};
  for (size_t place = 0; place < std::min(expected.size(), written.size()); ++place)
    right.part += expected[place] == written[place] ? 1 : 0;
  return right;
}

}  // namespace

bool is_same_writing(std::string_view first, std::string_view second) {
  return words_between_spaces(first, true) == words_between_spaces(second, true);
}

std::vector<Findings::Score> score_outputs(std::vector<std::string> references, std::vector<std::string> outputs) {
  // A letter is the same letter, composed or not.
  for (std::string& text : references) text = data::to_nfc(text);
  for (std::string& text : outputs) text = data::to_nfc(text);
  const int64_t rows = std::ssize(references);
  const metrics::TextUnit unit = metrics::unit_of(references);
  const metrics::Estimate bleu = metrics::estimate_bleu(references, outputs, unit);
  const metrics::Estimate chrf = metrics::estimate_chrf(references, outputs);

  std::vector<metrics::Fraction> right_units;
  double right_rows = 0;
  for (int64_t i = 0; i < rows; ++i) {
    right_units.push_back(units_in_place(references[i], outputs[i], unit));
    right_rows += is_same_writing(references[i], outputs[i]) ? 1 : 0;
  }
  const metrics::Estimate in_place = metrics::estimate_share(right_units);
  const metrics::Rouge rouge = metrics::estimate_rouge(references, outputs, unit);
  const bool by_characters = unit == metrics::TextUnit::character;
  return {{"bleu", bleu.value, bleu.interval, rows, "row", by_characters ? "char" : "13a"},
          {"chrf", chrf.value, chrf.interval, rows},
          {"word_accuracy", in_place.value, in_place.interval, rows, "row", by_characters ? "char" : "space"},
          Findings::Score::share_of_rows("exact_match", right_rows / std::max<double>(rows, 1), rows),
          {"rouge1", rouge.words.value, rouge.words.interval, rows},
          {"rouge2", rouge.pairs.value, rouge.pairs.interval, rows},
          {"rougeL", rouge.subsequence.value, rouge.subsequence.interval, rows}};
}

}  // namespace heed::train
