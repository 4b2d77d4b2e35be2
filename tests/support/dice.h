// Random choices for tests of properties. A seed gives the same ones with any compiler.
#pragma once

#include <heed/autograd/random.h>

#include <string>
#include <utility>
#include <vector>

namespace heed::test {

class Dice {
 public:
  explicit Dice(uint64_t seed) : stream_(seed) {}

  RandomKey key() { return stream_ / throws_++; }
  int64_t between(int64_t least, int64_t most) { return least + key().below(most - least + 1); }
  bool flip() { return between(0, 1) == 1; }

  template <typename T>
  T one_of(const std::vector<T>& choices) {
    return choices[between(0, std::ssize(choices) - 1)];
  }
  template <typename T>
  T one_of(std::initializer_list<T> choices) {
    return one_of(std::vector(choices));
  }

  // UTF-8 of up to so many characters, from all of Unicode but U+0000, and mostly from where tokenizers have rules.
  std::string text(int64_t most_characters) {
    static const std::vector<std::pair<int64_t, int64_t>> kRanges = {
        {' ', ' '},       {' ', ' '},       {'a', 'e'},       {'a', 'e'},         {1, 0x7F},
        {0x80, 0x2FF},    {0x300, 0x36F},   {0x1100, 0x11FF}, {0x1EA0, 0x1EF9},   {0x2000, 0x206F},
        {0x2581, 0x2581}, {0x4E00, 0x4E0F}, {0x370, 0xD7FF},  {0x1F600, 0x1F64F}, {0xE000, 0x10FFFF}};
    std::string text;
    for (int64_t left = between(0, most_characters); left > 0; --left) {
      const auto [first, last] = one_of(kRanges);
      append(text, between(first, last));
    }
    return text;
  }

 private:
  static void append(std::string& text, int64_t code) {
    constexpr int kLeads[] = {0x00, 0xC0, 0xE0, 0xF0};
    int64_t more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    text += static_cast<char>(kLeads[more] | code >> 6 * more);
    while (more-- > 0) text += static_cast<char>(0x80 | (code >> 6 * more & 0x3F));
  }

  RandomKey stream_;
  uint64_t throws_ = 0;
};

}  // namespace heed::test
