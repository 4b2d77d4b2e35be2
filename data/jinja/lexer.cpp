#include <heed/autograd/error.h>
#include <heed/data/jinja/lexer.h>
#include <heed/data/text/strings.h>
#include <heed/data/text/unicode.h>

#include <algorithm>
#include <charconv>

namespace heed::data::jinja {
namespace {

class Lexer {
 public:
  explicit Lexer(std::string_view source) : source_(source), rest_(source) {}

  std::vector<Lexeme> cut() && {
    while (read_data()) rest_.starts_with("{#") ? skip_comment() : read_tag();
    add(Lexeme::Kind::end, "");
    return std::move(all_);
  }

 private:
  std::string_view take(size_t bytes) {
    const std::string_view taken = rest_.substr(0, bytes);
    line_ += std::ranges::count(taken, '\n');
    rest_.remove_prefix(taken.size());
    return taken;
  }
  bool accept(std::string_view start) { return rest_.starts_with(start) && !take(start.size()).empty(); }
  void skip_spaces() { take(rest_.size() - trim_start(rest_).size()); }
  void add(Lexeme::Kind kind, std::string_view text) { all_.push_back({kind, std::string(text), line_}); }

  // Up to the next tag, and says whether there is one.
  bool read_data() {
    const bool starts_line = rest_.data() == source_.data() || rest_.data()[-1] == '\n';
    size_t end = 0;
    while (end < rest_.size() && !(rest_[end] == '{' && rest_.substr(end + 1, 1).find_first_of("{%#") == 0)) ++end;
    std::string_view data = take(end);
    const std::string_view sign = rest_.empty() ? "" : rest_.substr(2, 1);
    const size_t last_line = data.rfind('\n') + 1;
    if (sign == "-") {
      data = trim_end(data);
    } else if (!rest_.empty() && rest_[1] != '{' && sign != "+" && (last_line > 0 || starts_line) &&
               is_blank(data.substr(last_line))) {
      data = data.substr(0, last_line);
    }
    if (!data.empty()) add(Lexeme::Kind::data, data);
    return !rest_.empty();
  }

  // With the white space that it takes.
  bool accept_closing(std::string_view closing) {
    if (accept(fmt::format("-{}", closing))) return skip_spaces(), true;
    if (closing != "}}" && accept(fmt::format("+{}", closing))) return true;
    if (!accept(closing)) return false;
    if (closing != "}}") accept("\n");
    return true;
  }

  void skip_comment() {
    const int64_t first_line = line_;
    for (take(2); !accept_closing("#}"); take(1))
      if (rest_.empty()) fail("line {}: the comment is never closed", first_line);
  }

  void read_tag() {
    const std::string_view closing = rest_[1] == '{' ? "}}" : "%}";
    add(Lexeme::Kind::mark, take(2));
    if (!accept("-")) accept("+");
    for (int64_t open_braces = 0; skip_spaces(), open_braces > 0 || !accept_closing(closing);) {
      if (rest_.empty()) fail("line {}: expected {}, but the template ends", line_, closing);
      open_braces += rest_[0] == '{' ? 1 : rest_[0] == '}' ? -1 : 0;
      read_word();
    }
    add(Lexeme::Kind::mark, closing);
  }

  void read_word() {
    constexpr std::string_view kDigits = "0123456789",
                               kOfName = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";
    if (rest_[0] == '"' || rest_[0] == '\'') return read_string();
    if (kDigits.find(rest_[0]) != kDigits.npos)
      return add(Lexeme::Kind::number, take(rest_.find_first_not_of("0123456789.")));
    if (kOfName.find(rest_[0]) != kOfName.npos) return add(Lexeme::Kind::name, take(rest_.find_first_not_of(kOfName)));
    for (const std::string_view pair : {"==", "!=", "<=", ">=", "//", "**"})
      if (accept(pair)) return add(Lexeme::Kind::mark, pair);
    add(Lexeme::Kind::mark, take(first_character(rest_).bytes.size()));
  }

  void read_string() {
    const std::string_view quote = take(1);
    std::string text;
    while (!accept(quote)) {
      if (rest_.empty()) fail("line {}: the string is never closed", line_);
      accept("\\") && !rest_.empty() ? read_escape(text) : void(text += take(1));
    }
    add(Lexeme::Kind::string, text);
  }

  void read_escape(std::string& text) {
    const char letter = take(1)[0];
    if (const size_t named = std::string_view("ntrbf\\'\"").find(letter); named != std::string_view::npos) {
      text += "\n\t\r\b\f\\'\""[named];
    } else if (letter == 'x' || letter == 'u' || letter == 'U') {
      const std::string_view digits = take(letter == 'x' ? 2 : letter == 'u' ? 4 : 8);
      uint32_t code = 0;
      const char* const end = std::from_chars(digits.data(), digits.data() + digits.size(), code, 16).ptr;
      if (end != digits.data() + digits.size() || code > 0x10FFFF || (code >= 0xD800 && code < 0xE000))
        fail("line {}: \\{}{} is no character", line_, letter, digits);
      append_utf8(text, code);
    } else if (letter != '\n') {
      text += {'\\', letter};
    }
  }

  std::string_view source_, rest_;
  int64_t line_ = 1;
  std::vector<Lexeme> all_;
};

}  // namespace

std::vector<Lexeme> cut_into_lexemes(std::string_view source) {
  std::string text = replace_all(replace_all(source, "\r\n", "\n"), "\r", "\n");
  if (text.ends_with('\n')) text.pop_back();
  return Lexer(text).cut();
}

}  // namespace heed::data::jinja
