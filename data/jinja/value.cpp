#include <heed/autograd/error.h>
#include <heed/data/jinja/value.h>
#include <heed/data/text/unicode.h>

#include <algorithm>

namespace heed::data::jinja {

static void append(Text& text, const Text& more) { text.insert(text.end(), more.begin(), more.end()); }

Text to_text(std::string_view utf8, int32_t message) {
  Text text;
  for_each_character(utf8, [&](const Character& character) { text.push_back({character.code, message}); });
  return text;
}

std::string to_utf8(const Text& text) {
  std::string utf8;
  for (const Glyph& glyph : text) append_utf8(utf8, glyph.code);
  return utf8;
}

Value::Value(Text text)
    : kind_(Kind::text), weight_(1 + std::ssize(text)), text_(std::make_shared<Text>(std::move(text))) {}

Value::Value(Kind kind, std::vector<Value> items) : kind_(kind) {
  constexpr int64_t kDeepest = 16;
  for (const Value& item : items) weight_ += item.weight_, depth_ = std::max(depth_, item.depth_ + 1);
  if (depth_ > kDeepest) fail("it nests lists more than {} deep", kDeepest);
  items_ = std::make_shared<std::vector<Value>>(std::move(items));
}

Value Value::of_number(int64_t number) {
  if (std::abs(number) > INT32_MAX) fail("it counts beyond {}", INT32_MAX);
  return Value(Kind::number, number);
}

std::string_view Value::kind_name() const {
  constexpr std::string_view kNames[] = {
      "something undefined", "none", "true or false", "a number", "a string", "a list", "a mapping", "a namespace"};
  return kNames[static_cast<int>(kind_)];
}

int64_t Value::number() const {
  if (!is(Kind::number) && !is(Kind::flag) && !is(Kind::name_space)) fail("expected a number, got {}", kind_name());
  return number_;
}

const Text& Value::text() const {
  if (!text_) fail("expected a string, got {}", kind_name());
  return *text_;
}

bool Value::is_true() const { return text_ || items_ ? length() > 0 : number_ != 0 || is(Kind::name_space); }

Text Value::written() const {
  if (text_) return *text_;
  if (is(Kind::undefined)) return {};
  if (items_ || is(Kind::name_space)) fail("it writes {} without tojson, which heed does not implement", kind_name());
  return to_text(is(Kind::number) ? std::to_string(number_) : is(Kind::none) ? "None" : is_true() ? "True" : "False");
}

Text Value::as_json() const {
  if (is(Kind::undefined) || is(Kind::name_space)) fail("tojson cannot write {}", kind_name());
  if (!text_ && !items_)
    return to_text(is(Kind::number) ? std::to_string(number_) : is(Kind::none) ? "null" : is_true() ? "true" : "false");
  Text json = to_text(text_ ? "\"" : is(Kind::list) ? "[" : "{");
  for (size_t i = 0; items_ && i < items_->size(); ++i) {
    if (i > 0) append(json, to_text(is(Kind::object) && i % 2 == 1 ? ": " : ", "));
    append(json, (*items_)[i].as_json());
  }
  for (size_t i = 0; text_ && i < text_->size(); ++i) {
    const auto [code, message] = (*text_)[i];
    const size_t named = std::u32string_view(U"\"\\\n\r\t\b\f").find(code);
    append(json, named != std::u32string_view::npos ? to_text(std::string{'\\', "\"\\nrtbf"[named]}, message)
                 : code < 0x20 ? to_text(fmt::format("\\u{:04x}", static_cast<uint32_t>(code)), message)
                               : Text{(*text_)[i]});
  }
  append(json, to_text(text_ ? "\"" : is(Kind::list) ? "]" : "}"));
  return json;
}

int64_t Value::length() const {
  if (is(Kind::undefined)) return 0;
  if (!text_ && !items_) fail("{} has no items", kind_name());
  return text_ ? std::ssize(*text_) : std::ssize(*items_) / (is(Kind::object) ? 2 : 1);
}

std::vector<Value> Value::items() const {
  std::vector<Value> all(length());
  for (size_t i = 0; i < all.size(); ++i)
    all[i] = text_ ? Value(Text{(*text_)[i]}) : (*items_)[is(Kind::object) ? 2 * i : i];
  return all;
}

Value Value::at(const Value& key) const {
  if (is(Kind::undefined)) fail("it looks into something undefined");
  if (is(Kind::object)) {
    for (size_t i = items_->size(); i > 0; i -= 2)
      if ((*items_)[i - 2] == key) return (*items_)[i - 1];
    return Value();
  }
  if (!key.is(Kind::number) || (!text_ && !items_)) return Value();
  const int64_t place = key.number_ + (key.number_ < 0 ? length() : 0);
  if (place < 0 || place >= length()) return Value();
  return text_ ? Value(Text{(*text_)[place]}) : (*items_)[place];
}

bool Value::contains(const Value& part) const {
  if (text_) return part.text().empty() || !std::ranges::search(*text_, part.text()).empty();
  const std::vector<Value> all = items();
  return std::ranges::find(all, part) != all.end();
}

bool Value::operator==(const Value& other) const {
  const auto counts = [](const Value& value) { return value.is(Kind::number) || value.is(Kind::flag); };
  if (kind_ != other.kind_ && !(counts(*this) && counts(other))) return false;
  return text_ ? *text_ == *other.text_ : items_ ? *items_ == *other.items_ : number_ == other.number_;
}

}  // namespace heed::data::jinja
