#include <heed/autograd/error.h>
#include <heed/autograd/io/files.h>
#include <heed/autograd/io/json.h>

#include <nlohmann/json.hpp>

#include <algorithm>
#include <charconv>
#include <cmath>

namespace heed {
namespace {

Json json_of_kind(Json::Kind kind, std::string scalar = {}) {
  Json value;
  value.kind = kind;
  value.scalar = std::move(scalar);
  return value;
}

// Receives the parser's events.
class TreeBuilder {
 public:
  TreeBuilder(std::string_view source, std::string_view subject) : source_(source), subject_(subject) {}

  Json tree() && { return std::move(root_); }

  bool null() { return put(Json::Kind::null, {}); }
  bool boolean(bool value) { return put(Json::Kind::flag, value ? "true" : "false"); }
  bool number_integer(int64_t value) { return put(Json::Kind::number, std::to_string(value)); }
  bool number_unsigned(uint64_t value) { return put(Json::Kind::number, std::to_string(value)); }
  bool number_float(double, std::string spelling) {
    std::ranges::replace(spelling, ',', '.');  // the parser gives it with the locale's decimal point
    return put(Json::Kind::number, std::move(spelling));
  }
  bool string(const std::string& value) { return put(Json::Kind::string, value); }
  bool binary(const nlohmann::json::binary_t&) { return null(); }

  bool key(const std::string& name) {
    key_ = name;
    return true;
  }
  bool start_object(size_t) { return open(Json::Kind::object); }
  bool start_array(size_t) { return open(Json::Kind::list); }
  bool end_object() { return end_array(); }
  bool end_array() {
    open_.pop_back();
    return true;
  }
  bool parse_error(size_t byte, const std::string&, const nlohmann::json::exception&) {
    fail("{} is damaged or cut short: it is not valid JSON at byte {}, in line {}", subject_, byte,
         std::ranges::count(source_.substr(0, byte - 1), '\n') + 1);
  }

 private:
  bool put(Json::Kind kind, std::string scalar) {
    if (!open_.empty()) open_.back()->items.reserve(2);  // most lists are a vocabulary's pairs
    last_ = open_.empty() ? &root_ : &open_.back()->items.emplace_back();
    last_->kind = kind;
    last_->scalar = std::move(scalar);
    last_->key.swap(key_);
    return true;
  }
  bool open(Json::Kind kind) {
    put(kind, {});
    open_.push_back(last_);
    return true;
  }

  std::string_view source_, subject_;
  Json root_;
  Json* last_ = nullptr;
  std::vector<Json*> open_;
  std::string key_;
};

// Removes a character from the start of `text`. Nothing if its bytes are not UTF-8.
std::optional<uint32_t> take_code(std::string_view& text) {
  constexpr uint32_t kLeastOfLength[] = {0, 0, 0x80, 0x800, 0x10000};
  const auto lead = static_cast<unsigned char>(text[0]);
  const size_t length = lead < 0x80 ? 1 : lead < 0xC2 || lead > 0xF4 ? 0 : lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  uint32_t code = length == 1 ? lead : lead & (0x7F >> length);
  size_t taken = 1;
  while (taken < std::min(length, text.size()) && (text[taken] & 0xC0) == 0x80)
    code = code << 6 | (text[taken++] & 0x3F);
  text.remove_prefix(taken);
  const bool is_valid = taken == length && code >= kLeastOfLength[length] && code <= 0x10FFFF;
  return is_valid && (code < 0xD800 || code > 0xDFFF) ? std::optional(code) : std::nullopt;
}

void write_string(std::string_view text, std::string& out) {
  constexpr std::string_view kEscaped = "\"\\\b\f\n\r\t", kEscapes = "\"\\bfnrt";
  out += '"';
  while (!text.empty()) {
    const char* const start = text.data();
    const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '"' && c != '\\'; };
    if (const size_t plain = std::ranges::find_if_not(text, is_plain) - text.begin(); plain > 0) {
      out.append(start, plain);
      text.remove_prefix(plain);
      continue;
    }
    const uint32_t code = take_code(text).value_or(0xFFFD);
    // JSON allows the control characters above ASCII's, but a terminal obeys them and Python ends a line at some.
    const bool is_control = code < 0x20 || (code >= 0x7F && code < 0xA0) || (code >= 0x2028 && code <= 0x202E) ||
                            (code >= 0x2066 && code <= 0x2069);
    if (is_control || code == '"' || code == '\\') {
      const size_t escape = kEscaped.find(*start);
      out += escape == kEscaped.npos ? fmt::format("\\u{:04x}", code) : std::string{'\\', kEscapes[escape]};
    } else {
      out += code == 0xFFFD ? "\uFFFD" : std::string_view(start, text.data() - start);
    }
  }
  out += '"';
}

enum class JsonLayout { compact, one_line, lines };

// In lines, each item takes a line, unless there are at most two and they are plain.
void write_json(const Json& value, JsonLayout layout, size_t indent, std::string& out) {
  if (value.kind == Json::Kind::string) return write_string(value.scalar, out);
  const bool object = value.kind == Json::Kind::object;
  if (!object && value.kind != Json::Kind::list) return void(out += value.is_null() ? "null" : value.scalar);
  const auto is_plain = [](const Json& item) { return item.items.empty(); };
  const bool is_short = value.items.size() <= 2 && std::ranges::all_of(value.items, is_plain);
  const bool in_lines = layout == JsonLayout::lines && !is_short, has_spaces = layout != JsonLayout::compact;
  out += object ? '{' : '[';
  for (const Json& item : value.items) {
    if (&item != value.items.data()) out += has_spaces && !in_lines ? ", " : ",";
    if (in_lines) out.append("\n").append(indent + 2, ' ');
    if (object) {
      write_string(item.key, out);
      out += has_spaces ? ": " : ":";
    }
    write_json(item, layout, indent + 2, out);
  }
  if (in_lines) out.append("\n").append(indent, ' ');
  out += object ? '}' : ']';
}

std::string written_json(const Json& value, JsonLayout layout) {
  std::string out;
  write_json(value, layout, 0, out);
  return out;
}

}  // namespace

Json::Json(double real)
    : Json(std::isfinite(real) ? json_of_kind(Kind::number, nlohmann::json(real).dump()) : Json()) {}

Json Json::rounded(double real, int digits) {
  return std::isfinite(real) ? json_of_kind(Kind::number, fmt::format("{:.{}g}", real, digits)) : Json();
}

Json Json::array(std::vector<Json> values) {
  Json list = json_of_kind(Kind::list);
  list.items = std::move(values);
  return list;
}

Json Json::object(const std::vector<JsonField>& fields) {
  Json members = json_of_kind(Kind::object);
  for (const auto& [name, value] : fields) members.add(name, value);
  return members;
}

Json Json::parse(std::string_view source, std::string_view subject, int64_t most_values) {
  check_limits(source, subject, most_values);
  TreeBuilder builder(source, subject);
  nlohmann::json::sax_parse(source, &builder);
  return std::move(builder).tree();
}

Json Json::read(const std::filesystem::path& file) { return parse(read_file(file, kMostSettingsBytes), file.string()); }

bool Json::is_valid(std::string_view source) { return nlohmann::json::accept(source); }

void Json::check_limits(std::string_view source, std::string_view subject, int64_t most_values) {
  constexpr int64_t kDeepest = 64;
  int64_t depth = 0, values = 0;
  bool in_string = false;
  for (size_t at = 0; at < source.size(); ++at) {
    const char byte = source[at];
    if (byte == '"') in_string = !in_string;
    if (in_string && byte == '\\') ++at;
    if (in_string) continue;
    const bool opens = byte == '[' || byte == '{';
    depth += opens ? 1 : byte == ']' || byte == '}' ? -1 : 0;
    values += opens || byte == ',' ? 1 : 0;  // each value in a list or an object follows one of these
    if (depth > kDeepest) fail("{} is damaged: it is nested more than {} deep", subject, kDeepest);
    if (values > most_values) fail("{} has more than {} values, the most that heed reads", subject, most_values);
  }
}

std::string Json::text() const { return written_json(*this, JsonLayout::one_line); }
std::string Json::compact() const { return written_json(*this, JsonLayout::compact); }
std::string Json::indented() const { return written_json(*this, JsonLayout::lines) + '\n'; }

double Json::number() const {
  double real = 0;
  std::from_chars(scalar.data(), scalar.data() + scalar.size(), real);
  return real;
}

const Json* Json::find(std::string_view name) const {
  for (size_t i = items.size(); kind == Kind::object && i-- > 0;) {
    if (items[i].key == name) return &items[i];
  }
  return nullptr;
}

const Json& Json::operator[](std::string_view name) const {
  static const Json kNull;
  const Json* found = find(name);
  return found != nullptr ? *found : kNull;
}

Json& Json::member(std::string_view name) {
  const Json* found = find(name);
  return found != nullptr ? items[found - items.data()] : add(name, {});
}

void Json::set(std::string_view name, Json value) {
  value.key = name;
  member(name) = std::move(value);
}

Json& Json::add(std::string_view name, Json value) {
  if (is_null()) kind = Kind::object;
  value.key = name;
  return items.emplace_back(std::move(value));
}

bool is_utf8(std::string_view text) {
  while (!text.empty())
    if (!take_code(text)) return false;
  return true;
}

JsonView JsonView::operator[](std::string_view key) const {
  return JsonView(expect(Json::Kind::object, "an object")[key],
                  fmt::format("{}{}{}", name_, name_.empty() ? "" : ".", key));
}

uint64_t JsonView::whole(std::string_view expected) const {
  const std::string& text = expect(Json::Kind::number, expected).scalar;
  uint64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc() || end != text.data() + text.size()) {
    damaged(fmt::format("should be {}, not {}", expected, text));
  }
  return number;
}

void JsonView::allow(std::initializer_list<Json> values) const {
  const auto is_this = [&](const Json& value) { return is(value.kind) && value.scalar == value_.scalar; };
  if (!absent() && std::ranges::none_of(values, is_this)) refuse();
}

void JsonView::allow_keys(std::initializer_list<std::string_view> keys) const {
  for (const Json& member : object()) {
    if (std::find(keys.begin(), keys.end(), member.key) == keys.end()) (*this)[member.key].refuse();
  }
}

void JsonView::limit(size_t count, size_t most, std::string_view things) const {
  if (count > most) fail("{} has {} {}, but heed reads at most {}", name_, count, things, most);
}

void JsonView::refuse() const { fail("heed does not implement {} = {}", name_, shown()); }

void JsonView::damaged(std::string_view fault) const {
  fail("the file is damaged: {} {}", name_.empty() ? "its content" : name_, fault);
}

std::string JsonView::shown() const {
  return is(Json::Kind::object) ? "{...}" : is(Json::Kind::list) ? "[...]" : value_.text();
}

const Json& JsonView::expect(Json::Kind kind, std::string_view expected) const {
  if (!is(kind)) damaged(fmt::format("should be {}, not {}", expected, shown()));
  return value_;
}

void naming_file(std::string_view path, const std::function<void()>& read) {
  try {
    read();
  } catch (const Error& error) {
    fail("{}: {}", path, error.what());
  }
}

}  // namespace heed
