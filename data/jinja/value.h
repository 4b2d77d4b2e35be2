// The values of a Jinja template, which act as Python's do.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace heed::data::jinja {

// A character remembers which message it came from, whatever the template does with it.
struct Glyph {
  static constexpr int32_t kOfTemplate = -1;

  char32_t code;
  int32_t message = kOfTemplate;

  bool operator==(const Glyph& other) const { return code == other.code; }
};
using Text = std::vector<Glyph>;

Text to_text(std::string_view utf8, int32_t message = Glyph::kOfTemplate);
std::string to_utf8(const Text& text);

class Value {
 public:
  // A namespace is the number of a table in the renderer, so no value can come to hold itself.
  enum class Kind { undefined, none, flag, number, text, list, object, name_space };

  explicit Value(Kind kind = Kind::undefined, int64_t number = 0) : kind_(kind), number_(number) {}
  explicit Value(Text text);
  static Value of_flag(bool flag) { return Value(Kind::flag, flag ? 1 : 0); }
  static Value of_number(int64_t number);  // fails beyond 32 bits, so that no sum or product overflows
  static Value of_text(std::string_view utf8) { return Value(to_text(utf8)); }
  static Value of_list(std::vector<Value> items) { return {Kind::list, std::move(items)}; }
  static Value of_object(std::vector<Value> keys_and_values) { return {Kind::object, std::move(keys_and_values)}; }

  bool is(Kind kind) const { return kind_ == kind; }
  std::string_view kind_name() const;
  int64_t weight() const { return weight_; }  // the characters and values that it holds, at any depth

  // Each of these fails for a value of another kind.
  int64_t number() const;
  const Text& text() const;

  bool is_true() const;
  Text written() const;  // as {{ }} writes it
  Text as_json() const;
  std::vector<Value> items() const;  // as `for` takes them: of an object, the keys
  int64_t length() const;
  Value at(const Value& key) const;  // undefined if there is none
  bool contains(const Value& part) const;
  bool operator==(const Value& other) const;

 private:
  Value(Kind kind, std::vector<Value> items);

  Kind kind_;
  int64_t number_ = 0, weight_ = 1, depth_ = 0;
  std::shared_ptr<const Text> text_;
  std::shared_ptr<const std::vector<Value>> items_;  // of an object, each key and then its value
};

}  // namespace heed::data::jinja
