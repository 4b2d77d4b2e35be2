#include <heed/autograd/error.h>
#include <heed/data/jinja/builtins.h>
#include <heed/data/text/strings.h>
#include <heed/data/text/unicode.h>

#include <unicode/uchar.h>

#include <algorithm>

namespace heed::data::jinja {
namespace {

using Kind = Value::Kind;

[[noreturn]] void lacks(std::string_view what, std::string_view name) {
  fail("it uses the {} {}, which heed does not implement", what, name);
}

Value argument(const Arguments& given, size_t place) { return place < given.size() ? given[place] : Value(); }
bool is_left_out(const Value& value) { return value.is(Kind::undefined) || value.is(Kind::none); }

// At worst each place is compared with the whole of `part`, but a marker such as "</think>" should cost one reading.
int64_t cost_of_search(const Value& whole, const Value& part) { return whole.weight() * (part.weight() / 16); }

Value stripped(const Text& text, const Value& characters, bool left, bool right) {
  const auto goes = [&](const Glyph& glyph) {
    if (!is_left_out(characters)) return std::ranges::count(characters.text(), glyph) > 0;
    return class_of(glyph.code) == CharacterClass::space || (glyph.code >= 0x1C && glyph.code <= 0x1F);
  };
  auto begin = text.begin(), end = text.end();
  while (left && begin != end && goes(*begin)) ++begin;
  while (right && begin != end && goes(end[-1])) --end;
  return Value(Text(begin, end));
}

std::vector<Value> split_at(const Text& text, const Text& separator, const Value& most) {
  if (separator.empty()) fail("it splits at nothing");
  std::vector<Value> parts;
  for (auto begin = text.begin();; begin += std::ssize(separator)) {
    const bool is_last = !is_left_out(most) && std::ssize(parts) == most.number();
    const auto end = is_last ? text.end() : std::search(begin, text.end(), separator.begin(), separator.end());
    parts.emplace_back(Text(begin, end));
    if (end == text.end()) return parts;
    begin = end;
  }
}

Value joined_by(const std::vector<Value>& parts, const Text& separator, const Spend& spend) {
  spend(std::ssize(parts) * std::ssize(separator));
  Text text;
  for (const Value& part : parts) {
    if (&part != parts.data()) text.insert(text.end(), separator.begin(), separator.end());
    std::ranges::copy(part.written(), std::back_inserter(text));
  }
  return Value(std::move(text));
}

Value in_case(Text text, bool first_upper, bool rest_upper) {
  for (Glyph& glyph : text) {
    const auto code = static_cast<UChar32>(glyph.code);
    glyph.code = (&glyph == text.data() ? first_upper : rest_upper) ? u_toupper(code) : u_tolower(code);
  }
  return Value(std::move(text));
}

bool has_at_end(const Text& text, const Value& parts, bool at_start) {
  return std::ranges::any_of(parts.is(Kind::list) ? parts.items() : Arguments{parts}, [&](const Value& one) {
    const Text& part = one.text();
    return part.size() <= text.size() &&
           std::equal(part.begin(), part.end(), at_start ? text.begin() : text.end() - std::ssize(part));
  });
}

// select("test", arguments) and selectattr("name", "test", arguments), or their opposites.
Value selected(std::string_view name, const Arguments& given, const Spend& spend) {
  const size_t test = name.ends_with("attr") ? 2 : 1;
  std::vector<Value> kept;
  for (const Value& item : given[0].items()) {
    const Value judged = test == 2 ? item.at(argument(given, 1)) : item, other = argument(given, test + 1);
    spend(other.weight() + argument(given, test).weight());
    const bool passes =
        given.size() > test ? apply_test(to_utf8(given[test].text()), {judged, other}) : judged.is_true();
    if (passes == name.starts_with("select")) kept.push_back(item);
  }
  return Value::of_list(std::move(kept));
}

Value arithmetic(std::string_view sign, int64_t a, int64_t b) {
  if (sign == "+" || sign == "-" || sign == "*")
    return Value::of_number(sign == "+" ? a + b : sign == "-" ? a - b : a * b);
  if (sign == "<" || sign == ">=") return Value::of_flag((a < b) == (sign == "<"));
  if (sign == ">" || sign == "<=") return Value::of_flag((a > b) == (sign == ">"));
  if (sign != "%" && sign != "//") lacks("operator", sign);
  if (b == 0) fail("it divides by zero");
  const int64_t remainder = (a % b + b) % b;  // with the sign of b
  return Value::of_number(sign == "%" ? remainder : (a - remainder) / b);
}

}  // namespace

Value apply_operator(std::string_view sign, const Value& left, const Value& right, const Spend& spend) {
  if (sign == "==" || sign == "!=") return Value::of_flag((left == right) == (sign == "=="));
  if (sign == "in") return spend(cost_of_search(right, left)), Value::of_flag(right.contains(left));
  if (sign == "~") return joined_by({left, right}, {}, spend);
  if (sign == "+" && left.is(Kind::text)) return joined_by({left, Value(right.text())}, {}, spend);
  if (sign == "*" && left.is(Kind::text)) {
    spend(left.weight() * std::max<int64_t>(right.number(), 0));
    return joined_by(Arguments(std::max<int64_t>(right.number(), 0), left), {}, spend);
  }
  if (sign != "+" || !left.is(Kind::list) || !right.is(Kind::list))
    return arithmetic(sign, left.number(), right.number());
  std::vector<Value> both = left.items();
  std::ranges::copy(right.items(), std::back_inserter(both));
  return Value::of_list(std::move(both));
}

Value apply_slice(const Arguments& given) {
  const Value& whole = given[0];
  if (!whole.is(Kind::text) && !whole.is(Kind::list)) fail("it slices {}", whole.kind_name());
  const int64_t size = whole.length(), step = is_left_out(given[3]) ? 1 : given[3].number(), back = step < 0 ? 1 : 0;
  if (step == 0) fail("it slices in steps of 0");
  const auto bound = [&](const Value& place, int64_t otherwise) {
    return is_left_out(place) ? otherwise
                              : std::clamp(place.number() + (place.number() < 0 ? size : 0), -back, size - back);
  };
  Text text;
  std::vector<Value> items;
  const int64_t stop = bound(given[2], step < 0 ? -1 : size);
  for (int64_t i = bound(given[1], step < 0 ? size - 1 : 0); step < 0 ? i > stop : i < stop; i += step)
    whole.is(Kind::text) ? text.push_back(whole.text()[i]) : items.push_back(whole.at(Value::of_number(i)));
  return whole.is(Kind::text) ? Value(std::move(text)) : Value::of_list(std::move(items));
}

Value apply_filter(std::string_view name, const Arguments& given, const Spend& spend) {
  const Value& value = given[0];
  if (is_one_of(name, "trim lower upper capitalize replace")) {
    Arguments as_text = given;
    as_text[0] = Value(value.written());
    return apply_method(name == "trim" ? "strip" : name, as_text, spend);
  }
  if (name == "length" || name == "count") return Value::of_number(value.length());
  if (name == "string" || name == "safe") return Value(value.written());
  if (name == "tojson" && given.size() == 1) return Value(value.as_json());
  if (name == "list") return Value::of_list(value.items());
  if (name == "first" || name == "last")
    return Value::of_list(value.items()).at(Value::of_number(name == "first" ? 0 : -1));
  if (name == "reverse") return apply_slice({value, Value(), Value(), Value::of_number(-1)});
  if (name == "join") return joined_by(value.items(), argument(given, 1).written(), spend);
  if (name == "items") return apply_method(name, given, spend);
  if (is_one_of(name, "select reject selectattr rejectattr")) return selected(name, given, spend);
  if (name != "default") lacks("filter", name);
  const bool is_missing = value.is(Kind::undefined) || (argument(given, 2).is_true() && !value.is_true());
  return !is_missing ? value : given.size() > 1 ? given[1] : Value::of_text("");
}

Value apply_method(std::string_view name, const Arguments& given, const Spend& spend) {
  const Value &value = given[0], first = argument(given, 1);
  if (value.is(Kind::object) && name == "get")
    return value.contains(first) ? value.at(first) : given.size() > 2 ? given[2] : Value(Kind::none);
  if (value.is(Kind::object) && name == "items") {
    spend(value.length() * value.weight() / 16);
    return Value::of_list(
        transformed(value.items(), [&](const Value& key) { return Value::of_list({key, value.at(key)}); }));
  }
  spend(cost_of_search(value, first));
  if (is_one_of(name, "strip lstrip rstrip")) return stripped(value.text(), first, name != "rstrip", name != "lstrip");
  if (is_one_of(name, "lower upper capitalize")) return in_case(value.text(), name != "lower", name == "upper");
  if (is_one_of(name, "startswith endswith"))
    return Value::of_flag(has_at_end(value.text(), first, name == "startswith"));
  if (name == "split" && !is_left_out(first))
    return Value::of_list(split_at(value.text(), first.text(), argument(given, 2)));
  if (name == "join") return joined_by(first.items(), value.text(), spend);
  if (name != "replace") lacks("method", name);
  return joined_by(split_at(value.text(), first.text(), argument(given, 3)), argument(given, 2).text(), spend);
}

bool apply_test(std::string_view name, const Arguments& given) {
  const Value& value = given[0];
  if (name == "defined" || name == "undefined") return value.is(Kind::undefined) == (name == "undefined");
  if (name == "none") return value.is(Kind::none);
  if (name == "string") return value.is(Kind::text);
  if (name == "mapping") return value.is(Kind::object);
  if (name == "boolean") return value.is(Kind::flag);
  if (name == "integer" || name == "number")
    return value.is(Kind::number) || (name == "number" && value.is(Kind::flag));
  if (name == "true" || name == "false") return value.is(Kind::flag) && value.is_true() == (name == "true");
  if (name == "odd" || name == "even") return (value.number() % 2 == 0) == (name == "even");
  if (is_one_of(name, "equalto eq ne")) return (value == argument(given, 1)) == (name != "ne");
  if (name != "iterable" && name != "sequence") lacks("test", name);
  return value.is(Kind::text) || value.is(Kind::list) || value.is(Kind::object) || value.is(Kind::undefined);
}

}  // namespace heed::data::jinja
