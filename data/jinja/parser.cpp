// By recursive descent, from the loosest operator to the tightest.
#include <heed/autograd/error.h>
#include <heed/data/jinja/lexer.h>
#include <heed/data/jinja/template.h>
#include <heed/data/text/strings.h>

namespace heed::data::jinja {
namespace {

class Parser {
  using enum Node::Kind;

 public:
  explicit Parser(std::string_view source) : all_(cut_into_lexemes(source)) {}

  Node whole() { return statements(""); }

 private:
  // The first bounds the parser's recursion, and the second the renderer's.
  static constexpr int64_t kMostNested = 60, kDeepestTree = 200;

  struct Nested {
    explicit Nested(Parser& within) : parser(within) {
      if (++parser.nested_ > kMostNested) fail("line {}: it nests more than {} deep", parser.next().line, kMostNested);
    }
    ~Nested() { --parser.nested_; }
    Parser& parser;
  };

  const Lexeme& next(size_t ahead = 0) const { return all_[std::min(at_ + ahead, all_.size() - 1)]; }
  // `words` are parted by spaces.
  bool sees(std::string_view words, size_t ahead = 0) const {
    const Lexeme& one = next(ahead);
    return (one.kind == Lexeme::Kind::name || one.kind == Lexeme::Kind::mark) && is_one_of(one.text, words);
  }
  bool accept(std::string_view words) { return sees(words) && ++at_ > 0; }
  [[noreturn]] void unexpected(std::string_view wanted) const {
    fail("line {}: expected {}, got {}", next().line, wanted,
         next().kind == Lexeme::Kind::end ? "the end" : fmt::format("'{}'", next().text.substr(0, 40)));
  }
  void expect(std::string_view word) {
    if (!accept(word)) unexpected(word);
  }
  std::string take_name() {
    if (next().kind != Lexeme::Kind::name) unexpected("a name");
    return all_[at_++].text;
  }

  Node with_part(Node node, Node part) const {
    node.depth = std::max(node.depth, part.depth + 1);
    if (node.depth > kDeepestTree) fail("line {}: the expression has more than {} parts", next().line, kDeepestTree);
    node.parts.push_back(std::move(part));
    return node;
  }
  void add(Node& node, Node part) const { node = with_part(std::move(node), std::move(part)); }
  template <typename... Parts>
  Node make(Node::Kind kind, std::string word, Parts... parts) const {
    Node node{.kind = kind, .name = std::move(word), .line = next().line};
    (add(node, std::move(parts)), ...);
    return node;
  }
  Node literal(Value value) const { return {.constant = std::move(value), .line = next().line}; }

  // Up to a tag that is one of `endings`, whose name is left unread.
  Node statements(std::string_view endings) {
    const Nested nested(*this);
    Node all = make(block, "");
    while (next().kind != Lexeme::Kind::end) {
      if (next().kind == Lexeme::Kind::data) {
        add(all, make(write, "", literal(Value::of_text(all_[at_++].text))));
      } else if (accept("{{")) {
        add(all, make(write, "", expression()));
        expect("}}");
      } else {
        expect("{%");
        if (sees(endings)) return all;
        add(all, statement());
        expect("%}");
      }
    }
    if (!endings.empty()) unexpected(endings.substr(endings.rfind(' ') + 1));
    return all;
  }
  Node body(std::string_view endings) { return expect("%}"), statements(endings); }
  Node closed_body(std::string_view ending) {
    Node all = body(ending);
    expect(ending);
    return all;
  }

  Node statement() {
    const std::string tag = take_name();
    if (tag == "if") return branches();
    if (tag == "for") return for_loop();
    if (tag == "set") return assignment();
    if (tag == "generation") return closed_body("endgeneration");  // it only marks the replies
    if (tag == "break" || tag == "continue") return make(jump, tag);
    if (tag.starts_with("end") || tag == "else" || tag == "elif")
      fail("line {}: this {} belongs to no tag", next().line, tag);
    fail("line {}: it has the tag {}, which heed does not implement", next().line, tag);
  }

  Node branches() {
    Node node = make(branch, "");
    do {
      add(node, expression());
      add(node, body("elif else endif"));
    } while (accept("elif"));
    accept("else") ? add(node, closed_body("endif")) : expect("endif");
    return node;
  }

  Node for_loop() {
    Node node = make(loop, "");
    do node.names.push_back(take_name());
    while (accept(","));
    expect("in");
    add(node, binary(0));
    add(node, accept("if") ? expression() : literal(Value::of_flag(true)));
    add(node, body("else endfor"));
    accept("else") ? add(node, closed_body("endfor")) : expect("endfor");
    return node;
  }

  Node assignment() {
    Node node = make(set, "");
    node.names = {take_name()};
    if (accept(".")) node.names.push_back(take_name());
    return with_part(std::move(node), accept("=") ? expression() : closed_body("endset"));
  }

  Node expression() {
    const Nested nested(*this);
    Node value = binary(0);
    if (!accept("if")) return value;
    Node condition = binary(0);
    return make(choice, "", std::move(condition), std::move(value), accept("else") ? expression() : literal(Value()));
  }

  Node binary(size_t level) {
    constexpr std::string_view kLevels[] = {"or", "and", "== != < > <= >= in", "+ -", "~", "* / // % **"};
    constexpr size_t kComparisons = 2;
    if (level == std::size(kLevels)) return filtered();
    if (level == kComparisons && accept("not")) {
      const Nested nested(*this);
      return make(operation, "not", binary(level));
    }
    Node left = binary(level + 1);
    for (int64_t count = 0; sees(kLevels[level]) || (level == kComparisons && sees("not") && sees("in", 1)); ++count) {
      if (level == kComparisons && count > 0)
        fail("line {}: it chains comparisons, which heed does not implement", next().line);
      const bool is_denied = accept("not");
      std::string sign = all_[at_++].text;
      left = make(operation, std::move(sign), std::move(left), binary(level + 1));
      if (is_denied) left = make(operation, "not", std::move(left));
    }
    return left;
  }

  Node filtered() {
    Node node = accept("-") ? make(operation, "-", literal(Value::of_number(0)), suffixed()) : suffixed();
    while (sees("| is")) {
      const bool is_test = all_[at_++].text == "is", is_denied = is_test && accept("not");
      node = make(is_test ? test : filter, take_name(), std::move(node));
      const bool has_bare_argument =
          is_test && (next().kind == Lexeme::Kind::string || next().kind == Lexeme::Kind::number);
      node = accept("(")         ? with_arguments(std::move(node), ")")
             : has_bare_argument ? with_part(std::move(node), suffixed())
                                 : std::move(node);
      if (is_denied) node = make(operation, "not", std::move(node));
    }
    return node;
  }

  Node with_arguments(Node node, std::string_view closing) {
    while (!accept(closing)) {
      if (closing == ")" && sees("=", 1)) {
        std::string word = take_name();
        expect("=");
        add(node, make(keyword, std::move(word), expression()));
      } else {
        add(node, expression());
      }
      if (node.kind == object) expect(":"), add(node, expression());
      if (!sees(closing)) expect(",");
    }
    return node;
  }

  Node suffixed() {
    Node node = primary();
    while (sees(". [")) {
      if (all_[at_++].text == "[") {
        node = subscript(std::move(node));
      } else if (std::string word = take_name(); accept("(")) {
        node = with_arguments(make(method, std::move(word), std::move(node)), ")");
      } else {
        node = make(item, "", std::move(node), literal(Value::of_text(word)));
      }
    }
    return node;
  }

  Node subscript(Node of) {
    const auto bound = [&] { return sees(": ]") ? literal(Value(Value::Kind::none)) : expression(); };
    Node node = make(item, "", std::move(of), bound());
    if (sees(":")) node.kind = slice;
    while (node.kind == slice && node.parts.size() < 4) accept(":"), add(node, bound());
    expect("]");
    return node;
  }

  Node primary() {
    if (next().kind == Lexeme::Kind::string) {
      std::string text;
      while (next().kind == Lexeme::Kind::string) text += all_[at_++].text;
      return literal(Value::of_text(text));
    }
    if (next().kind == Lexeme::Kind::number) {
      if (!is_digits(next().text) || next().text.size() > 9)
        fail("line {}: it has the number {:.20}, and heed does not implement fractions or more than 9 digits",
             next().line, next().text);
      return literal(Value::of_number(std::stol(all_[at_++].text)));
    }
    if (accept("[")) return with_arguments(make(list, ""), "]");
    if (accept("{")) return with_arguments(make(object, ""), "}");
    if (accept("(")) {
      Node first = expression();
      if (accept(",")) return with_arguments(make(list, "", std::move(first)), ")");
      return expect(")"), first;
    }
    if (accept("none None")) return literal(Value(Value::Kind::none));
    if (const bool is_true = sees("true True"); accept("true True false False"))
      return literal(Value::of_flag(is_true));
    if (next().kind != Lexeme::Kind::name) unexpected("a value");
    std::string word = take_name();
    return accept("(") ? with_arguments(make(function, std::move(word)), ")") : make(name, std::move(word));
  }

  std::vector<Lexeme> all_;
  size_t at_ = 0;
  int64_t nested_ = 0;
};

}  // namespace

Node parse(std::string_view source) {
  if (source.size() > kMostTemplateBytes)
    fail("it has more than {} bytes, the most that heed reads", kMostTemplateBytes);
  return Parser(source).whole();
}

}  // namespace heed::data::jinja
