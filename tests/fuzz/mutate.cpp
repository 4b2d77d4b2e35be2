#include "mutate.h"

#include <algorithm>
#include <sstream>

namespace heed::fuzz {
namespace {

std::vector<std::string> odd_values() {
  std::istringstream list(R"(0 1 2 3 4 8 16 -1 -2 100 1024 1025 65536 16777216 2147483647 2147483648 -2147483648
      4294967296 9223372036854775807 -9223372036854775808 18446744073709551615 0.5 -0.5 1e-300 1e300 -1e300 true false
      null [] {} [[]] [0] [1,2] [[1,2]] [""] [null] {"":0} "" "\u0020" "\u0000" "\u0301" "\u2581" "a")");
  std::vector<std::string> values;
  for (std::string value; list >> value;) values.push_back(value);
  return values;
}

struct Span {
  size_t begin, size;
};

// Strings, numbers, and the lists and objects that hold them.
std::vector<Span> values_in(std::string_view text) {
  std::vector<Span> values;
  std::vector<size_t> open;
  for (size_t at = 0, end = 0; at < text.size(); at = end) {
    end = at + 1;
    if (text[at] == '[' || text[at] == '{') {
      open.push_back(at);
    } else if (!open.empty() && (text[at] == ']' || text[at] == '}')) {
      values.push_back({open.back(), end - open.back()});
      open.pop_back();
    } else if (text[at] == '"') {
      while (end < text.size() && text[end] != '"') end += text[end] == '\\' ? 2 : 1;
      end = std::min(end + 1, text.size());
      values.push_back({at, end - at});
    } else if (at > 0 && std::string_view(":,[").find(text[at - 1]) != text.npos) {
      end = std::max(end, std::min(text.find_first_of(",]}\n", at), text.size()));
      values.push_back({at, end - at});
    }
  }
  return values;
}

}  // namespace

std::string mutate_json(std::string text, const std::vector<std::string>& words, RandomKey key) {
  static const std::vector<std::string> kOddValues = odd_values();
  const std::vector<Span> values = values_in(text);
  if (values.empty() || words.empty()) return text;
  const auto any_of = [&](const auto& list, std::string_view use) { return list[(key / use).below(std::ssize(list))]; };
  const Span place = any_of(values, "place"), other = any_of(values, "other");
  const std::string old = text.substr(place.begin, place.size), odd = any_of(kOddValues, "odd");
  const std::vector<std::string> candidates = {odd, odd, any_of(words, "word"), text.substr(other.begin, other.size)};
  const std::string value = any_of(candidates, "value");

  const int64_t way = (key / "way").below(5);
  // Of two members with one key the last counts, so a new one goes at the end of its object.
  const size_t brace = text.find('}', place.begin);
  if (way == 0 && brace != text.npos) return text.insert(brace, "," + any_of(words, "key") + ":" + value);
  if (way == 1 && old.starts_with('[')) return text.insert(place.begin + 1, value + ",");
  if (way == 2 && old.starts_with('"') && !value.starts_with('"'))  // a checkpoint keeps its numbers as strings
    return text.replace(place.begin, place.size, '"' + value + '"');
  if (way == 3 && old.starts_with('"') && old.size() > 2) {  // one letter, as of a token or of base64
    text[place.begin + 1 + (key / "letter").below(std::ssize(old) - 2)] =
        any_of(std::string_view("ABQaegw019+/ #"), "to");
    return text;
  }
  return text.replace(place.begin, place.size, value);
}

}  // namespace heed::fuzz
