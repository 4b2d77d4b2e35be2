#include <heed/apps/explain/debugger/arithmetic.h>

#include <cctype>
#include <cmath>
#include <map>

namespace heed::explain::debugger {
namespace {

using Replacements = std::map<std::string, std::string, std::less<>>;

constexpr size_t kMostTerms = 4;

std::string replaced(std::string_view formula, const Replacements& replacements) {
  std::string text;
  while (!formula.empty()) {
    const auto is_letter = [](char c) { return std::isalpha(static_cast<unsigned char>(c)) != 0; };
    const size_t letters = std::find_if_not(formula.begin(), formula.end(), is_letter) - formula.begin();
    const std::string_view word = formula.substr(0, std::max<size_t>(letters, 1));
    const auto found = replacements.find(word);
    // 2x is a product, and (-3) needs no second pair of brackets.
    if (found != replacements.end() && text.ends_with('2')) text += " * ";
    std::string_view replacement = found != replacements.end() ? found->second : word;
    formula.remove_prefix(word.size());
    if (text.ends_with('(') && formula.starts_with(')') && replacement.starts_with("(-"))
      replacement = replacement.substr(1, replacement.size() - 2);
    text += replacement;
  }
  return text;
}

// The element that broadcasting brings to this index.
double broadcast_at(const Tensor& numbers, const Index& index) {
  Index own(index.end() - numbers.rank(), index.end());
  for (int64_t axis = 0; axis < numbers.rank(); ++axis) own[axis] = numbers.shape(axis) == 1 ? 0 : own[axis];
  return numbers.at(own);
}

constexpr std::string_view kSpelledOut = "add subtract multiply divide negate square sqrt exp log sin cos tanh sigmoid";
constexpr std::string_view kWithSlope = "relu gelu gelu_tanh silu";

// For one element of the output of an operation that works element by element.
Replacements numbers_at(const Screen& screen, const Pass& pass, int64_t place, const Index& index) {
  const Value& output = pass[place];
  const Lines letters = pass.letters(place);
  Replacements numbers{{"y", screen.factor(output.value.at(index))}};
  if (output.gradient) numbers["dy"] = screen.factor(output.gradient.at(index));
  for (size_t i = 0; i < output.inputs.size(); ++i)
    numbers[letters[i]] = screen.factor(broadcast_at(pass[output.inputs[i]].value, index));
  return numbers;
}

std::string right_side(std::string_view equation) { return std::string(equation.substr(equation.find("= ") + 2)); }

// A sum with a term for each of `sizes`. Of a long one, only the terms whose sizes are largest are written out.
std::string sum_of(const Screen& screen, const std::vector<double>& sizes,
                   const std::function<std::string(size_t)>& term) {
  std::vector<std::pair<double, size_t>> order(sizes.size());
  for (size_t i = 0; i < order.size(); ++i) order[i] = {std::isnan(sizes[i]) ? 0 : -std::abs(sizes[i]), i};
  const bool is_long = order.size() > kMostTerms;
  if (is_long) {
    std::partial_sort(order.begin(), order.begin() + kMostTerms, order.end());
    order.resize(kMostTerms - 1);
  }
  Lines terms(order.size());
  for (size_t i = 0; i < terms.size(); ++i) terms[i] = term(order[i].second);
  if (is_long) terms.push_back(screen.texts("step.terms", {{"n", std::to_string(sizes.size())}}));
  return joined(terms, " + ");
}

// An input that was broadcast gets a sum over the elements that it went into.
std::string elementwise_arithmetic(const Screen& screen, const Pass& pass, int64_t place, size_t input,
                                   const Index& index) {
  const Value& output = pass[place];
  const Shape &shape = output.value.shape(), &own = pass[output.inputs[input]].value.shape();
  Window used = whole_window(shape);
  for (size_t axis = 0; axis < own.size(); ++axis) {
    if (own[axis] > 1) used[axis + shape.size() - own.size()] = {index[axis]};
  }
  const std::vector<Index> elements = indices_in(used);
  const std::string rule =
      is_one_of(output.name, kWithSlope) ? "dy * " + output.name + "'(x)" : right_side(rule_for(pass, place, input));
  if (rule == "dy" && elements.size() == 1) return "";
  std::vector<double> sizes(elements.size());
  for (size_t i = 0; i < sizes.size(); ++i) sizes[i] = output.gradient.at(elements[i]);
  return sum_of(screen, sizes, [&](size_t i) {
    const std::string term = replaced(rule, numbers_at(screen, pass, place, elements[i]));
    return elements.size() > 1 && rule[0] == '-' ? '(' + term + ')' : term;
  });
}

// dA[i, k] = sum over j of dY[i, j] B[k, j], and dB[k, j] = sum over i of A[i, k] dY[i, j].
std::string matmul_arithmetic(const Screen& screen, const Pass& pass, int64_t place, size_t input, const Index& index) {
  const Value& output = pass[place];
  const Tensor &dy = output.gradient, &other = pass[output.inputs[1 - input]].value;
  // An input that several matrices share gets a sum over those too, which is not written out.
  const Shape& own = output.passed[input].shape();
  if (std::ssize(own) != dy.rank() || !std::equal(own.begin(), own.end() - 2, dy.shape().begin())) return "";

  const size_t kept = index.size() - 2 + input, summed = index.size() - 1 - input;
  std::vector<double> gradients(dy.shape()[summed]), values(gradients.size()), products(gradients.size());
  Index in_dy = index, in_other = index;
  in_other[kept] = index[summed];
  for (int64_t i = 0; i < std::ssize(products); ++i) {
    in_dy[summed] = in_other[summed] = i;
    products[i] = (gradients[i] = dy.at(in_dy)) * (values[i] = broadcast_at(other, in_other));
  }
  if (input == 1) std::swap(gradients, values);
  return sum_of(screen, products,
                [&](size_t i) { return screen.factor(gradients[i]) + " * " + screen.factor(values[i]); });
}

// Along the last axis, which is the only one that a model takes a softmax over.
std::string softmax_arithmetic(const Screen& screen, const Pass& pass, int64_t place, const Index& index) {
  const Value& output = pass[place];
  const bool is_log = output.name == "log_softmax";
  double row_sum = 0;
  Index along = index;
  for (along.back() = 0; along.back() < output.value.shape(-1); ++along.back())
    row_sum += output.gradient.at(along) * (is_log ? 1 : output.value.at(along));
  Replacements numbers = numbers_at(screen, pass, place, index);
  numbers["sum"] = screen.factor(row_sum);
  return replaced(is_log ? "dy - e^y * sum" : "y * (dy - sum)", numbers);
}

}  // namespace

std::string with_names(const Screen& screen, const Pass& pass, int64_t place, std::string_view formula) {
  const Lines letters = pass.letters(place);
  Replacements names;
  for (size_t i = 0; i < letters.size(); ++i) {
    const int64_t at = i < pass[place].inputs.size() ? pass[place].inputs[i] : place;
    names[letters[i]] = pass.name(at).empty() ? screen.factor(pass[at].value.item()) : pass.name(at);
    names['d' + letters[i]] = 'd' + pass.name(at);
  }
  return replaced(formula, names);
}

std::string rule_for(const Pass& pass, int64_t place, size_t input) {
  const std::string_view rule = pass[place].gradient_rule;
  const size_t start = rule.find('d' + pass.letters(place)[input] + " = ");
  return std::string(start == std::string_view::npos ? rule : rule.substr(start, rule.find(", d", start) - start));
}

std::string forward_arithmetic(const Screen& screen, const Pass& pass, int64_t place) {
  const Value& output = pass[place];
  if (output.value.rank() > 0 || !is_one_of(output.name, kSpelledOut)) return "";
  return replaced(right_side(output.formula), numbers_at(screen, pass, place, {}));
}

std::string backward_arithmetic(const Screen& screen, const Pass& pass, int64_t place, size_t input,
                                const Index& index) {
  const Value& output = pass[place];
  if (is_one_of(output.name, kSpelledOut) || is_one_of(output.name, kWithSlope))
    return elementwise_arithmetic(screen, pass, place, input, index);
  if (output.name == "matmul") return matmul_arithmetic(screen, pass, place, input, index);
  if (output.name.ends_with("softmax")) return softmax_arithmetic(screen, pass, place, index);
  if (output.name != "mean" || output.value.rank() != std::ssize(index)) return "";
  return fmt::format("{} / {}", screen.number(broadcast_at(output.gradient, index)),
                     output.passed[0].size() / output.value.size());
}

}  // namespace heed::explain::debugger
