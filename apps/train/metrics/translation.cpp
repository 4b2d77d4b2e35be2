#include <heed/apps/train/metrics/translation.h>
#include <heed/autograd/error.h>
#include <heed/data/detail/unicode.h>

#include <cmath>
#include <string_view>
#include <unordered_map>

namespace heed::metrics {
namespace {

using Units = std::vector<std::string>;  // words or characters

// As Python has it, which also counts the four ASCII separators.
bool is_white(char32_t code) {
  return data::detail::class_of(code) == data::detail::CharacterClass::space || (code >= 0x1C && code <= 0x1F);
}

Units characters_of(const std::string& text) {
  Units characters;
  data::detail::for_each_character(text, [&](const data::detail::Character& character) {
    if (!is_white(character.code)) characters.emplace_back(character.bytes);
  });
  return characters;
}

void replace_all(std::string& text, std::string_view from, std::string_view to) {
  for (size_t at = text.find(from); at != text.npos; at = text.find(from, at + to.size()))
    text.replace(at, from.size(), to);
}

// Puts spaces round one byte of each pair that matches. As in a regular expression, matches do not overlap.
std::string set_apart(std::string_view text, int which, bool (*matches)(char, char)) {
  std::string spaced;
  for (size_t i = 0; i < text.size(); ++i) {
    if (i + 1 < text.size() && matches(text[i], text[i + 1])) {
      spaced += which == 0 ? std::string{' ', text[i], ' ', text[i + 1]} : std::string{text[i], ' ', text[i + 1], ' '};
      ++i;
    } else {
      spaced += text[i];
    }
  }
  return spaced;
}

bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }
bool is_stop(char byte) { return byte == '.' || byte == ','; }

// The rules of mteval-v13a: ASCII punctuation stands alone, but "3.5", "it's" and "well-known" stay whole.
Units words_of(const std::string& line) {
  constexpr std::string_view kPunctuation = "!\"#$%&()*+/:;<=>?@[\\]^_`{|}~";
  std::string text = line.substr(0, line.find_last_not_of(" \t\n\r") + 1);
  replace_all(text, "<skipped>", "");
  replace_all(text, "-\n", "");
  replace_all(text, "&quot;", "\"");
  replace_all(text, "&amp;", "&");
  replace_all(text, "&lt;", "<");
  replace_all(text, "&gt;", ">");
  std::string spaced = " ";
  for (const char byte : text + " ")
    spaced += kPunctuation.find(byte) == kPunctuation.npos ? std::string{byte} : std::string{' ', byte, ' '};
  spaced = set_apart(spaced, 1, [](char a, char b) { return !is_digit(a) && is_stop(b); });
  spaced = set_apart(spaced, 0, [](char a, char b) { return is_stop(a) && !is_digit(b); });
  spaced = set_apart(spaced, 1, [](char a, char b) { return is_digit(a) && b == '-'; });

  Units words;
  bool in_word = false;
  data::detail::for_each_character(spaced, [&](const data::detail::Character& character) {
    const bool visible = !is_white(character.code);
    if (visible) (in_word ? words.back() : words.emplace_back()) += character.bytes;
    in_word = visible;
  });
  return words;
}

// Counts of the runs of n units.
struct Overlap {
  double output = 0;
  double reference = 0;
  double shared = 0;  // a run of the reference is matched once at most
};

Overlap overlap_of(const Units& reference, const Units& output, size_t n) {
  const auto run_at = [n](const Units& units, size_t start) {
    std::string run;
    for (size_t i = start; i < start + n; ++i) (run += units[i]) += ' ';
    return run;
  };
  Overlap overlap;
  std::unordered_map<std::string, int> unmatched;
  for (size_t start = 0; start + n <= reference.size(); ++start, ++overlap.reference)
    ++unmatched[run_at(reference, start)];
  for (size_t start = 0; start + n <= output.size(); ++start, ++overlap.output)
    overlap.shared += unmatched[run_at(output, start)]-- > 0;
  return overlap;
}

struct Counting {
  std::string_view metric;
  Units (*units_of)(const std::string&);
  size_t longest_run;
  bool spares_short_references;  // whether runs that are longer than the whole reference go uncounted
};

// One for each length of run, from 1.
std::vector<Overlap> corpus_overlaps(const std::vector<std::string>& references,
                                     const std::vector<std::string>& outputs, const Counting& counting) {
  if (references.size() != outputs.size()) {
    fail("{}: expected an output for each of {} references, but got {}", counting.metric, references.size(),
         outputs.size());
  }
  std::vector<Overlap> totals(counting.longest_run);
  for (size_t line = 0; line < outputs.size(); ++line) {
    const Units reference = counting.units_of(references[line]);
    const Units output = counting.units_of(outputs[line]);
    for (size_t n = 1; n <= totals.size(); ++n) {
      if (counting.spares_short_references && reference.size() < n) break;
      const Overlap overlap = overlap_of(reference, output, n);
      totals[n - 1].output += overlap.output;
      totals[n - 1].reference += overlap.reference;
      totals[n - 1].shared += overlap.shared;
    }
  }
  return totals;
}

}  // namespace

double bleu(const std::vector<std::string>& references, const std::vector<std::string>& outputs) {
  const std::vector<Overlap> overlaps = corpus_overlaps(references, outputs, {"bleu", words_of, 4, false});
  const Overlap& words = overlaps.front();
  if (words.shared == 0 || overlaps.back().output == 0) return 0;
  double log_precision = 0;
  double stand_in = 1;  // for no match at all: 1/2 the first time, then 1/4, and so on
  for (const Overlap& overlap : overlaps)
    log_precision += std::log((overlap.shared > 0 ? overlap.shared : stand_in /= 2) / overlap.output) / 4;
  const double log_brevity = words.output < words.reference ? 1 - words.reference / words.output : 0;
  return 100 * std::exp(log_brevity + log_precision);
}

double chrf(const std::vector<std::string>& references, const std::vector<std::string>& outputs) {
  double precision = 0;
  double recall = 0;
  double lengths = 0;
  for (const Overlap& overlap : corpus_overlaps(references, outputs, {"chrf", characters_of, 6, true})) {
    if (overlap.output == 0 || overlap.reference == 0) continue;
    precision += overlap.shared / overlap.output;
    recall += overlap.shared / overlap.reference;
    ++lengths;
  }
  // (1 + b^2) P R / (b^2 P + R) with b = 2, of the mean P and the mean R.
  return precision == 0 ? 0 : 100 * 5 * precision * recall / (4 * precision + recall) / lengths;
}

}  // namespace heed::metrics
