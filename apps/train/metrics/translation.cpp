#include <heed/apps/train/metrics/translation.h>
#include <heed/autograd/error.h>
#include <heed/data/text/strings.h>
#include <heed/data/text/unicode.h>

#include <unicode/uscript.h>

#include <cmath>
#include <string_view>
#include <unordered_map>
#include <utility>

namespace heed::metrics {
namespace {

using Units = std::vector<std::string>;  // words or characters

// As Python has it, which also counts the four ASCII separators.
bool is_white(char32_t code) {
  return data::class_of(code) == data::CharacterClass::space || (code >= 0x1C && code <= 0x1F);
}

bool is_written_without_spaces(char32_t code) {
  UErrorCode status = U_ZERO_ERROR;
  const UScriptCode script = uscript_getScript(static_cast<UChar32>(code), &status);
  return script == USCRIPT_HAN || script == USCRIPT_HIRAGANA || script == USCRIPT_KATAKANA || script == USCRIPT_THAI ||
         script == USCRIPT_LAO || script == USCRIPT_KHMER || script == USCRIPT_MYANMAR || script == USCRIPT_TIBETAN;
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
  text = data::replace_all(text, "<skipped>", "");
  text = data::replace_all(text, "-\n", "");
  text = data::replace_all(text, "&quot;", "\"");
  text = data::replace_all(text, "&amp;", "&");
  text = data::replace_all(text, "&lt;", "<");
  text = data::replace_all(text, "&gt;", ">");
  std::string spaced = " ";
  for (const char byte : text + " ")
    spaced += kPunctuation.find(byte) == kPunctuation.npos ? std::string{byte} : std::string{' ', byte, ' '};
  spaced = set_apart(spaced, 1, [](char a, char b) { return !is_digit(a) && is_stop(b); });
  spaced = set_apart(spaced, 0, [](char a, char b) { return is_stop(a) && !is_digit(b); });
  spaced = set_apart(spaced, 1, [](char a, char b) { return is_digit(a) && b == '-'; });

  Units words;
  bool in_word = false;
  data::for_each_character(spaced, [&](const data::Character& character) {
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

using Overlaps = std::vector<Overlap>;  // one for each length of run, from 1

struct Counting {
  std::string_view metric;
  Units (*units_of)(const std::string&);
  size_t longest_run;
  bool spares_short_references;  // whether runs that are longer than the whole reference go uncounted
  double (*score)(const Overlaps&);
};

// Counts each line once, and gives the score of any resample of the lines.
std::function<double(const Draws&)> corpus_score(const std::vector<std::string>& references,
                                                 const std::vector<std::string>& outputs, const Counting& counting) {
  if (references.size() != outputs.size()) {
    fail("{}: expected an output for each of {} references, but got {}", counting.metric, references.size(),
         outputs.size());
  }
  std::vector<Overlaps> lines(outputs.size());
  for (size_t line = 0; line < outputs.size(); ++line) {
    const Units reference = counting.units_of(references[line]);
    const Units output = counting.units_of(outputs[line]);
    for (size_t n = 1; n <= counting.longest_run; ++n) {
      if (counting.spares_short_references && reference.size() < n) break;
      lines[line].push_back(overlap_of(reference, output, n));
    }
  }
  return [lines = std::move(lines), counting](const Draws& draws) {
    Overlaps totals(counting.longest_run);
    for (size_t line = 0; line < lines.size(); ++line) {
      for (size_t i = 0; i < lines[line].size(); ++i) {
        totals[i].output += draws[line] * lines[line][i].output;
        totals[i].reference += draws[line] * lines[line][i].reference;
        totals[i].shared += draws[line] * lines[line][i].shared;
      }
    }
    return counting.score(totals);
  };
}

double bleu_of(const Overlaps& overlaps) {
  const Overlap& words = overlaps.front();
  if (words.shared == 0 || overlaps.back().output == 0) return 0;
  double log_precision = 0;
  double stand_in = 1;  // for no match at all: 1/2 the first time, then 1/4, and so on
  for (const Overlap& overlap : overlaps)
    log_precision += std::log((overlap.shared > 0 ? overlap.shared : stand_in /= 2) / overlap.output) / 4;
  const double log_brevity = words.output < words.reference ? 1 - words.reference / words.output : 0;
  return 100 * std::exp(log_brevity + log_precision);
}

double chrf_of(const Overlaps& overlaps) {
  double precision = 0;
  double recall = 0;
  double lengths = 0;
  for (const Overlap& overlap : overlaps) {
    if (overlap.output == 0 || overlap.reference == 0) continue;
    precision += overlap.shared / overlap.output;
    recall += overlap.shared / overlap.reference;
    ++lengths;
  }
  // (1 + b^2) P R / (b^2 P + R) with b = 2, of the mean P and the mean R.
  return precision == 0 ? 0 : 100 * 5 * precision * recall / (4 * precision + recall) / lengths;
}

Counting bleu_counting(TextUnit unit) {
  return {"bleu", unit == TextUnit::word ? words_of : characters_of, 4, false, bleu_of};
}
constexpr Counting kChrfCounting{"chrf", characters_of, 6, true, chrf_of};

Estimate estimate_corpus(const std::vector<std::string>& references, const std::vector<std::string>& outputs,
                         const Counting& counting) {
  const int64_t lines = std::ssize(outputs);
  return bootstrap(lines, static_cast<double>(lines), {0, 100}, corpus_score(references, outputs, counting));
}

}  // namespace

std::vector<std::string> characters_of(const std::string& text) {
  Units characters;
  data::for_each_character(text, [&](const data::Character& character) {
    if (!is_white(character.code)) characters.emplace_back(character.bytes);
  });
  return characters;
}

TextUnit unit_of(const std::vector<std::string>& references) {
  int64_t unspaced = 0, words = 0;
  for (const std::string& text : references) {
    bool in_word = false;
    data::for_each_character(text, [&](const data::Character& character) {
      const bool lacks_spaces = is_written_without_spaces(character.code);
      const bool was_in_word = std::exchange(in_word, !lacks_spaces && data::is_word_character(character.code));
      unspaced += lacks_spaces ? 1 : 0;
      words += in_word && !was_in_word ? 1 : 0;
    });
  }
  return unspaced > words ? TextUnit::character : TextUnit::word;
}

double bleu(const std::vector<std::string>& references, const std::vector<std::string>& outputs, TextUnit unit) {
  return corpus_score(references, outputs, bleu_counting(unit))(Draws(outputs.size(), 1));
}

Estimate estimate_bleu(const std::vector<std::string>& references, const std::vector<std::string>& outputs,
                       TextUnit unit) {
  return estimate_corpus(references, outputs, bleu_counting(unit));
}

double chrf(const std::vector<std::string>& references, const std::vector<std::string>& outputs) {
  return corpus_score(references, outputs, kChrfCounting)(Draws(outputs.size(), 1));
}

Estimate estimate_chrf(const std::vector<std::string>& references, const std::vector<std::string>& outputs) {
  return estimate_corpus(references, outputs, kChrfCounting);
}

}  // namespace heed::metrics
