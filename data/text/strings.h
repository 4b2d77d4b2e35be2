// Cutting and joining strings at ASCII marks. The parts are views, unless `Text` is std::string.
#pragma once

#include <heed/autograd/translation.h>

#include <fmt/ranges.h>

#include <algorithm>
#include <span>
#include <string>
#include <vector>

namespace heed::data {

// Empty parts count: "a,,b" has three.
template <typename Text = std::string_view>
std::vector<Text> split_cells(std::string_view line, char separator) {
  std::vector<Text> cells;
  for (size_t start = 0, end = 0; start <= line.size(); start = end + 1) {
    end = std::min(line.find(separator, start), line.size());
    cells.emplace_back(line.substr(start, end - start));
  }
  return cells;
}

// At any of the separators, and without empty parts.
template <typename Text = std::string_view>
std::vector<Text> split_words(std::string_view text, std::string_view separators = " ") {
  std::vector<Text> words;
  for (size_t start = 0, end = 0; (start = text.find_first_not_of(separators, end)) != text.npos;) {
    end = text.find_first_of(separators, start);
    words.emplace_back(text.substr(start, end - start));
  }
  return words;
}

// Removes the first line from `text`, and returns it without its line break.
inline std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return line;
}

template <typename Parts = std::vector<std::string>>
std::string joined(const Parts& parts, std::string_view separator) {
  return fmt::to_string(fmt::join(parts, separator));
}

inline std::string replace_all(std::string_view text, std::string_view old, std::string_view replacement) {
  std::string result;
  for (size_t at = 0; !old.empty() && (at = text.find(old)) != text.npos; text.remove_prefix(at + old.size()))
    result.append(text.substr(0, at)).append(replacement);
  return result.append(text);
}

// `words` are parted by spaces.
inline bool is_one_of(std::string_view word, std::string_view words) {
  if (word.empty() || word.find(' ') != word.npos) return false;
  for (size_t at = 0; (at = words.find(word, at)) != words.npos; ++at) {
    const size_t end = at + word.size();
    if ((at == 0 || words[at - 1] == ' ') && (end == words.size() || words[end] == ' ')) return true;
  }
  return false;
}

inline bool is_digits(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == text.npos;
}

// 1234567 as "1,234,567".
inline std::string with_commas(int64_t number) {
  std::string digits = std::to_string(number);
  const int64_t first_digit = number < 0 ? 1 : 0;
  const char separator = translated("1,000")[1];  // in Vietnamese, a comma would be read as the decimal mark
  for (int64_t at = std::ssize(digits) - 3; at > first_digit; at -= 3) digits.insert(at, 1, separator);
  return digits;
}

// "1 row", "2,000 rows"
inline std::string count_of(int64_t count, std::string_view noun) {
  return count == 1 ? fmt::format("1 {}", translated(noun)) : tr("{} {}s", with_commas(count), translated(noun));
}

// "a, b and 7 more"
inline std::string short_list(const std::vector<std::string>& items, std::string_view separator = ", ") {
  constexpr size_t kShown = 8;
  const std::string list = joined(std::span(items).first(std::min(items.size(), kShown)), separator);
  return items.size() > kShown ? list + tr(" and {} more", items.size() - kShown) : list;
}

// 64-bit FNV-1a, which is the same on every machine. It goes on from `hash`.
inline uint64_t fnv_hash(std::string_view bytes, uint64_t hash = 0xcbf29ce484222325) {
  for (const unsigned char byte : bytes) hash = (hash ^ byte) * 0x100000001b3;
  return hash;
}

}  // namespace heed::data
