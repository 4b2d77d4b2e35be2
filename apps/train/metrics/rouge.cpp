#include <heed/apps/train/metrics/rouge.h>
#include <heed/data/text/unicode.h>
#include <heed/data/tokenizers/normalizers.h>

#include <algorithm>
#include <iterator>
#include <numeric>
#include <utility>

namespace heed::metrics {
namespace {

using RougeUnits = std::vector<std::string>;

RougeUnits rouge_units(const std::string& text, TextUnit unit) {
  RougeUnits units;
  bool in_word = false;
  data::for_each_character(data::lower_case(text, nullptr), [&](const data::Character& character) {
    const bool was_in_word = std::exchange(in_word, character.code != '_' && data::is_word_character(character.code));
    if (in_word && (!was_in_word || unit == TextUnit::character)) units.emplace_back();
    if (in_word) units.back() += character.bytes;
  });
  return units;
}

double f1_of(size_t shared, const RougeUnits& first, const RougeUnits& second) {
  return shared == 0 ? 0 : 2 * static_cast<double>(shared) / static_cast<double>(first.size() + second.size());
}

double overlap_f1(RougeUnits first, RougeUnits second) {
  std::ranges::sort(first), std::ranges::sort(second);
  RougeUnits shared;
  std::ranges::set_intersection(first, second, std::back_inserter(shared));
  return f1_of(shared.size(), first, second);
}

RougeUnits neighbouring_pairs(const RougeUnits& units) {
  RougeUnits pairs;
  for (size_t i = 1; i < units.size(); ++i) pairs.push_back(units[i - 1] + ' ' + units[i]);
  return pairs;
}

double subsequence_f1(const RougeUnits& first, const RougeUnits& second) {
  std::vector<size_t> before(second.size() + 1), longest = before;  // by how much of `second` is read
  for (const std::string& unit : first) {
    std::swap(before, longest);
    for (size_t j = 0; j < second.size(); ++j)
      longest[j + 1] = unit == second[j] ? before[j] + 1 : std::max(before[j + 1], longest[j]);
  }
  return f1_of(longest.back(), first, second);
}

Estimate estimate_mean(const std::vector<double>& scores) {
  const auto rows = static_cast<double>(scores.size());
  return bootstrap(std::ssize(scores), rows, {0, 1}, [&](const Draws& draws) {
    return std::inner_product(scores.begin(), scores.end(), draws.begin(), 0.0) / std::max(rows, 1.0);
  });
}

}  // namespace

Rouge estimate_rouge(const std::vector<std::string>& references, const std::vector<std::string>& outputs,
                     TextUnit unit) {
  std::vector<double> words, pairs, subsequence;
  for (size_t row = 0; row < references.size(); ++row) {
    const RougeUnits expected = rouge_units(references[row], unit), written = rouge_units(outputs.at(row), unit);
    words.push_back(overlap_f1(expected, written));
    pairs.push_back(overlap_f1(neighbouring_pairs(expected), neighbouring_pairs(written)));
    subsequence.push_back(subsequence_f1(expected, written));
  }
  return {estimate_mean(words), estimate_mean(pairs), estimate_mean(subsequence)};
}

}  // namespace heed::metrics
