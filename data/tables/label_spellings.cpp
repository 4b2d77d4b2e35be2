#include <heed/autograd/error.h>
#include <heed/data/tables/cells.h>
#include <heed/data/tables/label_spellings.h>
#include <heed/data/tokenizers/normalizers.h>

#include <algorithm>
#include <cmath>

namespace heed::data {
namespace {

// "+01.0" is "1", and "2,5" is "2.5". Other zeros after the point stay, for "1.1" and "1.10" may be two chapters.
// "LABEL_0" is what `transformers` calls a class that has only a number.
std::string key_of_label(std::string_view label) {
  static const Normalizer kPlainForms = unicode_form("NFKC");  // "Ａ１" is "A1"
  std::string key = fold_case(kPlainForms(label, nullptr));
  if (key.size() > 3 && key.find('.') == key.size() - 1 && has_letter(key)) key.pop_back();
  if (const auto value = parse_number(key); value && key.find('e') != key.npos && key.find_first_of(".+") != key.npos)
    key = fmt::format("{}", *value);  // 1.00E+00
  const std::string_view number = std::string_view(key).substr(key.starts_with("label_") ? 6 : 0);
  if (!parse_number(number) || number.find('e') != number.npos) return key;
  const size_t point = std::min(number.find_first_of(".,"), number.size());
  const std::string_view fraction = number.substr(std::min(point + 1, number.size()));
  std::string digits(number.substr(0, point).substr(std::min(number.find_first_not_of("+-0"), point)));
  if (fraction.find_first_not_of('0') != fraction.npos) (digits += '.') += fraction;
  return digits.empty() ? "0" : number.starts_with('-') ? '-' + digits : digits;
}

}  // namespace

Classes merge_spellings(const Spellings& spellings, const std::vector<std::string>& known) {
  std::map<std::string, std::pair<int64_t, std::string>> best;  // by key: its merit, and the name
  for (const auto& [label, count] : spellings) {
    const std::string key = key_of_label(label);
    const int64_t merit = key == label && parse_number(label) ? INT64_MAX - 1 : count;
    if (auto& held = best[key]; merit >= held.first) held = {merit, label};
  }
  for (const std::string& label : known) best[key_of_label(label)] = {INT64_MAX, label};

  const std::set<std::string> exact(known.begin(), known.end());
  Classes classes;
  std::vector<std::string> merged;
  for (const auto& [label, count] : spellings) {
    const std::string& name = classes.by_spelling[label] =
        exact.contains(label) ? label : best[key_of_label(label)].second;
    if (name != label) merged.push_back(tr("{} as {}", excerpt(label), excerpt(name)));
  }
  classes.merged = short_list(merged);
  return classes;
}

std::set<std::string> marks_of_no_label(const Spellings& spellings) {
  std::set<std::string> marks, of_numbers;
  std::set<double> numbers;
  int64_t rows = 0, words = 0, minus_ones = 0;
  for (const auto& [label, count] : spellings) {
    rows += count;
    const std::string folded = fold_case(label);
    const std::optional<double> number = parse_number(label);
    if (is_one_of(folded, "- -- – — ? unlabeled unlabelled unsup #n/a #div/0! #value! #ref! #name? #num!")) {
      marks.insert(label);
    } else if (is_one_of(folded, "na n/a nan inf null none <na>")) {
      of_numbers.insert(label);
    } else if (number) {
      numbers.insert(*number);
      minus_ones += number == -1 ? count : 0;
    } else {
      ++words;
    }
  }
  // Beside "+", or one other label, a dash is a class.
  if (spellings.contains("+") || words + std::ssize(numbers) < 2) return {};
  if (words > 0) return marks;
  marks.merge(of_numbers);
  // As in the hub's data sets, beside 0, 1, 2 and so on. On a scale from -1 to 1 it is a class.
  if (numbers.size() > 3 && *numbers.begin() == -1 && minus_ones * 10 < rows) {
    for (const auto& [label, count] : spellings)
      if (parse_number(label) == -1) marks.insert(label);
  }
  return marks;
}

bool is_entity_tag(std::string_view tag) {
  return tag == "O" || tag == "o" ||
         (tag.size() > 2 && (tag[1] == '-' || tag[1] == '_') &&
          std::string_view("BIMELSUbimelsu").find(tag[0]) != tag.npos);
}

}  // namespace heed::data
