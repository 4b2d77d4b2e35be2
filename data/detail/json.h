// A JSON file as a small tree. Its users need not compile the JSON library, and a vocabulary keeps its order.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace heed::data::detail {

struct Json {
  enum class Kind { null, flag, number, string, list, object };

  Kind kind = Kind::null;
  std::string text = {};  // a string's characters, or the spelling of a flag or a number
  std::string key = {};   // within an object
  std::vector<Json> items = {};

  static Json parse(const std::string& text, int64_t most_values = INT64_MAX);
  std::string dump() const;

  // The last member of that name; null if there is none.
  const Json& operator[](std::string_view name) const;
  // Likewise, but adds the member, and turns null into an object.
  Json& member(std::string_view name);
  void set(std::string_view name, Json value);
};

std::string quote(std::string_view text);

// A value in a JSON file, with the way to it for messages: "model.merges". What is missing reads as null.
class Field {
 public:
  explicit Field(const Json& value, std::string name = {}) : value_(value), name_(std::move(name)) {}

  Field operator[](std::string_view key) const;
  Field item(const Json& value) const { return Field(value, name_); }

  const Json& json() const { return value_; }
  bool absent() const { return value_.kind == Json::Kind::null; }
  bool is(Json::Kind kind) const { return value_.kind == kind; }
  const std::vector<Json>& object() const { return expect(Json::Kind::object, "an object").items; }
  const std::vector<Json>& array() const { return expect(Json::Kind::list, "a list").items; }
  const std::string& string() const { return expect(Json::Kind::string, "a string").text; }
  uint64_t id() const { return whole("a token id"); }
  uint64_t count() const { return whole("a whole number"); }
  double number() const;
  bool flag() const { return expect(Json::Kind::flag, "true or false").text == "true"; }
  bool flag_or(bool otherwise) const { return absent() ? otherwise : flag(); }

  // A setting that heed implements for its default and for these values only, which are spelled as in JSON.
  void allow(std::initializer_list<std::string_view> values) const;
  void allow_keys(std::initializer_list<std::string_view> keys) const;
  void limit(size_t count, size_t most, std::string_view things) const;

  [[noreturn]] void refuse() const;
  [[noreturn]] void damaged(std::string_view fault) const;

 private:
  std::string shown() const;
  const Json& expect(Json::Kind kind, std::string_view expected) const;
  uint64_t whole(std::string_view expected) const;

  const Json& value_;
  std::string name_;
};

// Runs `read`, and puts `path` before any error.
void naming_file(std::string_view path, const std::function<void()>& read);

}  // namespace heed::data::detail
