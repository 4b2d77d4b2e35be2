#include <heed/autograd/error.h>
#include <heed/data/jinja/builtins.h>
#include <heed/data/jinja/template.h>
#include <heed/data/text/strings.h>

#include <ctime>
#include <utility>

namespace heed::data::jinja {
namespace {

class Renderer {
  using enum Node::Kind;

 public:
  Renderer(Variables variables, int64_t now) : now_(now) {
    // A message weighs its characters and about 20 more, and a template's marks round it are not many more than that.
    int64_t given = 0;
    for (const auto& [key, value] : variables) given += value.weight();
    most_weight_ = (64 << 10) + 8 * given;
    steps_left_ = 1'000'000 + 200 * given;
    scopes_.push_back(std::move(variables));
  }

  Text render(const Node& whole) && try {
    run(whole);
    return std::move(output_);
  } catch (const Error& error) {
    if (has_objected_) throw;
    fail("line {}: {}", line_, error.what());
  }

 private:
  void spend(int64_t steps) {
    steps_left_ -= steps;
    if (steps_left_ < 0) fail("it takes more steps than any chat template needs, and may never end");
  }
  void check_weight(int64_t weight) const {
    if (weight > most_weight_) fail("it writes more than {} characters, far more than the chat holds", most_weight_);
  }

  void run(const Node& node) {
    spend(1);
    const std::vector<Node>& parts = node.parts;
    if (node.kind == write) {
      const Text text = evaluate(parts[0]).written();
      output_.insert(output_.end(), text.begin(), text.end());
      check_weight(std::ssize(output_));
    } else if (node.kind == block) {
      for (size_t i = 0; i < parts.size() && jump_.empty(); ++i) run(parts[i]);
    } else if (node.kind == branch) {
      size_t i = 0;
      while (i + 1 < parts.size() && !evaluate(parts[i]).is_true()) i += 2;
      if (i < parts.size()) run(parts[std::min(i + 1, parts.size() - 1)]);
    } else if (node.kind == loop) {
      run_loop(node);
    } else if (node.kind == set) {
      Value value = evaluate(parts[0]);
      (node.names.size() == 1 ? scopes_.back() : members_of(find(node.names[0])))[node.names.back()] = std::move(value);
    } else {
      jump_ = node.name;
    }
  }

  // What a round of a loop sets is gone in the next.
  void start_round(const std::vector<std::string>& names, const Value& value) {
    spend(std::ssize(names));
    scopes_.back().clear();
    if (names.size() > 1 && value.length() != std::ssize(names))
      fail("it unpacks {} values into {}", value.length(), names.size());
    for (int64_t i = 0; i < std::ssize(names); ++i)
      scopes_.back()[names[i]] = names.size() == 1 ? value : value.at(Value::of_number(i));
  }

  static Value loop_variable(const std::vector<Value>& items, int64_t i) {
    const int64_t count = std::ssize(items);
    static const std::vector<Value> kKeys =
        transformed(split_words("index0 index revindex0 revindex length first last previtem nextitem"), Value::of_text);
    const Value values[] = {Value::of_number(i),
                            Value::of_number(i + 1),
                            Value::of_number(count - i - 1),
                            Value::of_number(count - i),
                            Value::of_number(count),
                            Value::of_flag(i == 0),
                            Value::of_flag(i + 1 == count),
                            i > 0 ? items[i - 1] : Value(),
                            i + 1 < count ? items[i + 1] : Value()};
    std::vector<Value> members;
    for (size_t key = 0; key < kKeys.size(); ++key) members.insert(members.end(), {kKeys[key], values[key]});
    return Value::of_object(std::move(members));
  }

  void run_loop(const Node& node) {
    std::vector<Value> items = evaluate(node.parts[0]).items();
    spend(std::ssize(items));
    scopes_.emplace_back();
    std::erase_if(items,
                  [&](const Value& one) { return start_round(node.names, one), !evaluate(node.parts[1]).is_true(); });
    bool has_finished_one = false;
    for (int64_t i = 0; i < std::ssize(items); ++i) {
      spend(10);
      start_round(node.names, items[i]);
      scopes_.back()["loop"] = loop_variable(items, i);
      run(node.parts[2]);
      has_finished_one = has_finished_one || jump_.empty();
      if (std::exchange(jump_, {}) == "break") break;
    }
    scopes_.pop_back();
    if (!has_finished_one && node.parts.size() > 3) run(node.parts[3]);
  }

  Value find(std::string_view word) const {
    for (size_t i = scopes_.size(); i-- > 0;)
      if (const auto found = scopes_[i].find(word); found != scopes_[i].end()) return found->second;
    return is_one_of(word, "namespace raise_exception range strftime_now") ? Value::of_flag(true) : Value();
  }

  Variables& members_of(const Value& space) {
    if (!space.is(Value::Kind::name_space)) fail("it sets a member of {}", space.kind_name());
    return namespaces_[space.number()];
  }

  Value evaluate(const Node& node) {
    line_ = node.line;
    spend(1 + std::ssize(node.name) / 16);
    Value value = value_of(node);
    check_weight(value.weight());
    return value;
  }

  // Each costs what it takes to read it.
  Arguments arguments_of(const Node& node) {
    Arguments given;
    for (const Node& part : node.parts) {
      if (part.kind == keyword)
        fail("it gives {} the argument {}, which heed does not implement", node.name, part.name);
      given.push_back(evaluate(part));
      if (node.name != "length") spend(given.back().weight());
    }
    line_ = node.line;
    return given;
  }

  Value value_of(const Node& node) {
    const std::vector<Node>& parts = node.parts;
    const Spend spending = [this](int64_t steps) { spend(steps); };
    switch (node.kind) {
      case constant: return node.constant;
      case name: return find(node.name);
      case list: return Value::of_list(arguments_of(node));
      case object: return Value::of_object(arguments_of(node));
      case item: return item_of(node);
      case slice: return apply_slice(arguments_of(node));
      case choice: return evaluate(parts[evaluate(parts[0]).is_true() ? 1 : 2]);
      case function: return call(node);
      case method: return apply_method(node.name, arguments_of(node), spending);
      case filter: return apply_filter(node.name, arguments_of(node), spending);
      case test:
        return Value::of_flag(
            apply_test(node.name, parts.size() == 1 ? Arguments{evaluate(parts[0])} : arguments_of(node)));
      case operation: break;
      default: return written_by(node);
    }
    if (node.name == "not") return Value::of_flag(!evaluate(parts[0]).is_true());
    if (node.name == "and" || node.name == "or") {
      const Value left = evaluate(parts[0]);
      return left.is_true() == (node.name == "or") ? left : evaluate(parts[1]);
    }
    const Arguments sides = arguments_of(node);
    return apply_operator(node.name, sides[0], sides[1], spending);
  }

  Value item_of(const Node& node) {
    const Value whole = evaluate(node.parts[0]), key = evaluate(node.parts[1]);
    spend(key.weight() * (whole.is(Value::Kind::object) ? 1 + whole.length() / 16 : 1));
    if (!whole.is(Value::Kind::name_space)) return whole.at(key);
    return members_of(whole)[to_utf8(key.text())];
  }

  Value written_by(const Node& statements) {
    Text before = std::exchange(output_, {});
    run(statements);
    spend(std::ssize(output_));
    return Value(std::exchange(output_, std::move(before)));
  }

  Value call(const Node& node) {
    if (node.name == "namespace") {
      Variables members;
      for (const Node& part : node.parts) {
        if (part.kind != keyword) fail("it gives namespace an argument with no name, which heed does not implement");
        members[part.name] = evaluate(part.parts[0]);
      }
      spend(100);
      namespaces_.push_back(std::move(members));
      return Value(Value::Kind::name_space, std::ssize(namespaces_) - 1);
    }
    const Arguments given = arguments_of(node);
    if (node.name == "range" && !given.empty() && given.size() <= 3) return range_of(given);
    if (node.name == "strftime_now" && given.size() == 1) return Value::of_text(date_as(to_utf8(given[0].text())));
    if (node.name != "raise_exception" || given.size() != 1)
      fail("it calls {}, which heed does not implement", node.name);
    has_objected_ = true;
    fail("{}", to_utf8(given[0].written()));
  }

  Value range_of(const Arguments& given) {
    const int64_t stop = given[given.size() > 1 ? 1 : 0].number(), step = given.size() > 2 ? given[2].number() : 1;
    std::vector<Value> numbers;
    for (int64_t i = given.size() > 1 ? given[0].number() : 0; step < 0 ? i > stop : i < stop; i += step) {
      numbers.push_back(Value::of_number(i));
      spend(1), check_weight(std::ssize(numbers));
    }
    return Value::of_list(std::move(numbers));
  }

  std::string date_as(const std::string& format) const {
    const auto seconds = static_cast<std::time_t>(now_);
    std::tm local{};
    std::string date(256, '\0');
    date.resize(localtime_r(&seconds, &local) ? std::strftime(date.data(), date.size(), format.c_str(), &local) : 0);
    return date;
  }

  int64_t now_, most_weight_ = 0, steps_left_ = 0, line_ = 1;
  std::vector<Variables> scopes_, namespaces_;
  Text output_;
  std::string_view jump_;      // "break" or "continue", on its way out to the loop
  bool has_objected_ = false;  // to the chat, through raise_exception()
};

}  // namespace

Text render(const Node& whole, Variables variables, int64_t now) {
  return Renderer(std::move(variables), now).render(whole);
}

}  // namespace heed::data::jinja
