#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace heed::data::jinja {

struct Lexeme {
  enum class Kind { data, name, number, string, mark, end };  // "{{" and "%}" are marks too

  Kind kind;
  std::string text;
  int64_t line;
};

// Comments are left out, and so is the white space that the tags take. The last one is the end.
std::vector<Lexeme> cut_into_lexemes(std::string_view source);

}  // namespace heed::data::jinja
