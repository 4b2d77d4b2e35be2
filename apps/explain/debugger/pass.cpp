#include <heed/apps/explain/debugger/pass.h>
#include <heed/apps/explain/detail/dimensions.h>
#include <heed/apps/explain/detail/paths.h>

#include <map>
#include <set>

namespace heed::explain::debugger {
namespace {

using Kind = Value::Kind;

bool rearranges(const Value& value) {
  return value.kind == Kind::operation &&
         is_one_of(value.name, "reshape transpose permute unsqueeze squeeze pad pack clone cast");
}

// An operation has a role if its module's name ends as `module` does and, where `given` is not empty, an input is
// that: "parameter", or an operation. The first row that fits counts.
struct RoleRow {
  std::string_view module, op, given, role;
};
constexpr RoleRow kRoles[] = {
    {"attention", "matmul", "softmax", "mixed"},
    {"attention", "matmul", "", "scores"},
    {"attention", "multiply", "", "scaled"},
    {"attention", "add", "", "biased"},
    {"attention", "where", "", "masked"},
    {"attention", "softmax", "", "weights"},
    {"rotary", "slice", "", "half"},
    {"rotary", "negate", "", "flipped"},
    {"rotary", "concat", "", "quarter_turned"},
    {"rotary", "multiply", "concat", "across"},
    {"rotary", "multiply", "", "along"},
    {"rotary", "add", "", "turned"},
    {"norm", "mean", "square", "variance"},
    {"norm", "mean", "", "center"},
    {"norm", "subtract", "", "centered"},
    {"norm", "square", "", "squares"},
    {"norm", "add", "mean", "guarded"},
    {"norm", "sqrt", "", "deviation"},
    {"norm", "divide", "", "normalized"},
    {"norm", "multiply", "", "stretched"},
    {"attend", "add", "", "residual"},
    {"consult", "add", "", "residual"},
    {"transform", "add", "parameter", "shifted"},
    {"transform", "add", "", "residual"},
    {"feed_forward", "multiply", "", "gated"},
    {"tokens", "lookup", "", "embedded"},
    {"positions", "lookup", "", "places"},
    {"positions", "add", "", "placed"},
    {"distances", "lookup", "", "buckets"},
    {"", "lookup", "parameter", "lookup"},
    {"", "lookup", "", "rows"},
    {detail::kLossModule, "slice", "", "asked"},
    {detail::kLossModule, "log_softmax", "", "log_probabilities"},
    {detail::kLossModule, "pick", "", "picked"},
    {detail::kLossModule, "negate", "", "surprise"},
    {detail::kLossModule, "where", "negate", "counted"},
    {detail::kLossModule, "sum", "where", "total"},
    {detail::kLossModule, "divide", "sum", "average"},
    {"", "matmul", "parameter", "projected"},
    {"", "add", "parameter", "shifted"},
};

void add_endings(std::set<std::string>& words, std::string_view path) {
  for (; !path.empty(); path.remove_prefix(std::min(path.find('.'), path.size() - 1) + 1)) {
    if (path[0] < '0' || path[0] > '9') words.emplace(path);
  }
}

}  // namespace

Pass::Pass(Subject subject) : Stepper(std::move(subject)) {
  const int64_t count = std::ssize(trace().values());
  roles_.resize(count);
  names_.resize(count);
  steps_.resize(count);
  for (const Value& value : trace().values()) is_scalar_ &= value.value.rank() == 0;

  std::set<std::string> met;  // going backward, a module's first operation is the one that gives its output
  for (int64_t step = 1; step <= last_step(); ++step) {
    const int64_t place = place_of(step);
    const Value& value = (*this)[place];
    steps_[place] = step;
    roles_[place] = find_role(place);
    const bool is_output = !value.module.empty() && !met.contains(value.module) && roles_[place] != "logits";
    names_[place] = is_output ? value.module : detail::path_to(value.module, roles_[place]);
    for (const std::string& module : detail::modules_to(value.module)) met.insert(module);
  }
  for (int64_t place = 0; place < count; ++place) {
    if ((*this)[place].kind == Kind::parameter) names_[place] = (*this)[place].name;
  }
  if (steps_[trace().loss_place()] > 0) names_[trace().loss_place()] = "loss";
}

std::string Pass::find_role(int64_t place) const {
  const Value& value = (*this)[place];
  if (is_scalar_) return value.name;
  if ((value.name == "matmul" || value.name == "add") && !value.dimensions.empty() &&
      value.dimensions.back() == Dimension::classes)
    return !sources(place).empty() && role(place_of(sources(place)[0])) == "logits" ? "unbiased" : "logits";
  for (const RoleRow& row : kRoles) {
    const auto is_given = [&](int64_t input) {
      const Value& source = (*this)[origin(input)];
      return row.given == (source.kind == Kind::parameter ? "parameter" : source.name);
    };
    if (value.name == row.op && value.module.ends_with(row.module) &&
        (row.given.empty() || std::any_of(value.inputs.begin(), value.inputs.end(), is_given)))
      return std::string(row.role);
  }
  return value.name;
}

bool Pass::is_quiet(int64_t step) const {
  const int64_t place = place_of(step);
  return rearranges((*this)[place]) || role(place) == "counted" || role(place) == "half";
}

int64_t Pass::origin(int64_t place) const {
  while (rearranges((*this)[place])) place = (*this)[place].inputs[0];
  return place;
}

Lines Pass::letters(int64_t place) const {
  static const std::map<std::string, Lines> kUnusual = {{"binary_cross_entropy", {"x", "t", "y"}},
                                                        {"mean_squared_error", {"x", "t", "y"}},
                                                        {"matmul", {"A", "B", "Y"}},
                                                        {"scores", {"Q", "K^T", "S"}},
                                                        {"mixed", {"A", "V", "Z"}},
                                                        {"projected", {"X", "W^T", "Y"}},
                                                        {"transpose", {"X", "Y"}},
                                                        {"lookup", {"table", "ids", "y"}},
                                                        {"pick", {"x", "ids", "y"}},
                                                        {"where", {"a", "b", "mask", "y"}},
                                                        {"masked_fill", {"value", "x", "mask", "y"}}};
  const Value& value = (*this)[place];
  const size_t inputs = value.inputs.size();
  const auto unusual = kUnusual.find(kUnusual.contains(role(place)) ? role(place) : value.name);
  Lines letters = unusual != kUnusual.end() ? unusual->second : inputs == 2 ? Lines{"a", "b", "y"} : Lines{"x", "y"};
  const std::string output = letters.back();
  letters.pop_back();
  letters.resize(inputs);
  for (size_t i = 0; i < inputs; ++i) {
    if (letters[i].empty()) letters[i] = fmt::format("x{}", i + 1);
  }
  letters.push_back(output);
  return letters;
}

std::vector<int64_t> Pass::named(std::string_view ending) const {
  const auto fits = [dotted = fmt::format(".{}", ending)](const std::string& name) {
    return ('.' + name).ends_with(dotted);
  };
  std::vector<int64_t> places;
  std::set<std::string> met;
  for (int64_t place = std::ssize(names_) - 1; place >= 0; --place) {
    if (names_[place].empty()) continue;
    const Value& value = (*this)[place];
    bool is_named = fits(names_[place]) || (steps_[place] > 0 && fits(detail::path_to(value.module, roles_[place])));
    // A module's name stands for its output, even where a module within it made that.
    for (const std::string& module : steps_[place] > 0 ? detail::modules_to(value.module) : Lines())
      is_named |= fits(module) && met.insert(module).second;
    if (is_named) places.push_back(place);
  }
  return places;
}

Lines Pass::stop_words() const {
  std::set<std::string> words{"start", "end"};
  for (const int64_t place : trace().planned_steps()) {
    words.insert({(*this)[place].name, roles_[place]});
    for (const std::string& module : detail::modules_to((*this)[place].module)) add_endings(words, module);
  }
  return {words.begin(), words.end()};
}

Lines Pass::value_words() const {
  std::set<std::string> words;
  for (int64_t place = 0; place < std::ssize(names_); ++place) {
    if (!rearranges((*this)[place])) add_endings(words, names_[place]);
  }
  return {words.begin(), words.end()};
}

}  // namespace heed::explain::debugger
