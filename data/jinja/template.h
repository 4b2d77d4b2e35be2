// The subset of Jinja that chat templates use, as `transformers` sets it up: with trim_blocks and lstrip_blocks.
// What it lacks is refused by name: a tag when the template is read, and anything else when it is reached.
#pragma once

#include <heed/data/jinja/value.h>

#include <map>

namespace heed::data::jinja {

inline constexpr size_t kMostTemplateBytes = 256 << 10;

// An expression or a statement.
struct Node {
  enum class Kind {
    constant,
    name,
    list,
    object,     // each key, then its value
    item,       // a[b], and a.b
    slice,      // a[b:c:d]
    operation,  // `name` is the operator
    choice,     // b if a else c
    function,   // name(arguments)
    method,     // a.name(arguments)
    filter,     // a | name(arguments)
    test,       // a is name(arguments)
    keyword,    // name=a, among arguments
    block,      // statements
    write,      // {{ a }}
    branch,     // condition, block, condition, block, ..., and perhaps a last block
    loop,       // for `names` in a if b: block c, else block d
    set,        // `names` is a variable, or a namespace and its member
    jump,       // break or continue
  };

  Kind kind = Kind::constant;
  std::string name = {};
  std::vector<Node> parts = {};
  Value constant = Value();
  std::vector<std::string> names = {};
  int64_t line = 0, depth = 0;
};

Node parse(std::string_view source);

using Variables = std::map<std::string, Value, std::less<>>;

// Its work and its output are bounded in proportion to the size of the variables. `now` is for strftime_now(), in
// seconds since 1970.
Text render(const Node& whole, Variables variables, int64_t now);

}  // namespace heed::data::jinja
