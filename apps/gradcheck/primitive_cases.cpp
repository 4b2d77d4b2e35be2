#include <heed/apps/gradcheck/cases.h>
#include <heed/autograd/ops.h>
#include <heed/autograd/print.h>

#include <cmath>

namespace heed::gradcheck {
namespace {

using In = CaseInputs&;

// Rows that see one, three and none of their four columns.
Tensor hidden_places() { return tensor({0, 1, 1, 1, 0, 0, 1, 0, 1, 1, 1, 1}, {3, 4}, DType::i32); }

void add_unary(Cases& cases, const std::string& name, Tensor (*f)(const Tensor&), bool positive = false) {
  const auto x = [=](In in, const Shape& shape) { return positive ? in.positive("x", shape) : 2 * in("x", shape); };
  cases.push_back({name, [=](In in) { return f(x(in, {3, 7})); }});
  cases.push_back({name + ": a view", [=](In in) { return f(slice(transpose(x(in, {4, 3})), 1, 1, 3)); }});
  cases.push_back({name + ": empty", [=](In in) { return f(x(in, {0, 3})); }});
}

void add_binary(Cases& cases, const std::string& name, Tensor (*f)(const Operand&, const Operand&)) {
  const std::vector<std::pair<Shape, Shape>> shapes = {{{3, 7}, {3, 7}}, {{2, 3, 4}, {4}}, {{3, 1}, {2, 1, 4}},
                                                       {{}, {2, 3}},     {{}, {}},         {{0, 3}, {3}}};
  for (const auto& pair : shapes) {
    cases.push_back({fmt::format("{}: {} and {}", name, to_string(pair.first), to_string(pair.second)),
                     [=](In in) { return f(in.positive("a", pair.first), in.positive("b", pair.second)); }});
  }
  const auto a = [](In in) { return in.positive("a", {4, 4}); };
  cases.push_back({name + ": views", [=](In in) { return f(transpose(a(in)), slice(a(in), 1, 2, 3) * 1.1); }});
  cases.push_back({name + ": one input twice", [=](In in) { return f(a(in), a(in)) + a(in); }});
  cases.push_back({name + ": numbers", [=](In in) { return f(a(in), 0.9) + 3 * f(1.2, a(in)); }});
}

void add_comparison(Cases& cases, const std::string& name, Truth (*f)(const Operand&, const Operand&)) {
  cases.push_back({"where: " + name,
                   [=](In in) { return where(f(unsqueeze(arange(3), 1), arange(4)), in("a", {3, 4}), in("b", {4})); }});
}

void add_reduction(Cases& cases, const std::string& name, Tensor (*f)(const Tensor&, int64_t, Axis)) {
  for (const int64_t axis : {0, 1, -1}) {
    cases.push_back(
        {fmt::format("{}: axis {}", name, axis), [=](In in) { return f(in("x", {2, 3, 5}), axis, Axis::drop); }});
  }
  cases.push_back({name + ": axis kept", [=](In in) { return f(in("x", {2, 3, 4}), 1, Axis::keep); }});
  cases.push_back({name + ": a view", [=](In in) { return f(transpose(in("x", {4, 3})), -1, Axis::drop); }});
  cases.push_back({name + ": no rows", [=](In in) { return f(in("x", {0, 3}), 1, Axis::drop); }});
}

void add_softmax(Cases& cases, const std::string& name, Tensor (*f)(const Tensor&, int64_t)) {
  for (const int64_t axis : {0, 1, -1}) {
    cases.push_back({fmt::format("{}: axis {}", name, axis), [=](In in) { return f(in("x", {2, 3, 5}), axis); }});
  }
  cases.push_back({name + ": a view", [=](In in) { return f(transpose(in("x", {4, 3})), -1); }});
  cases.push_back({name + ": no rows", [=](In in) { return f(in("x", {0, 3}), -1); }});
  cases.push_back({name + ": masked", [=](In in) {
                     const Tensor y = f(masked_fill(in("x", {3, 4}), hidden_places(), -INFINITY), -1);
                     return maximum(y, -100);  // -infinity has no slope to check
                   }});
}

void add_products(Cases& cases) {
  const std::vector<std::pair<Shape, Shape>> shapes = {
      {{3, 4}, {4, 5}},    {{4}, {4, 3}},       {{3, 4}, {4}},          {{4}, {4}},
      {{2, 3, 4}, {4, 2}}, {{3, 4}, {2, 4, 2}}, {{2, 3, 4}, {2, 4, 2}}, {{2, 1, 2, 3}, {3, 3, 2}},
      {{4}, {2, 4, 3}},    {{2, 3, 4}, {4}},    {{0, 4}, {4, 3}},       {{3, 0}, {0, 2}},
      {{3, 4}, {4, 0}},    {{0, 3, 4}, {4, 2}}};
  for (const auto& pair : shapes) {
    cases.push_back({fmt::format("matmul: {} x {}", to_string(pair.first), to_string(pair.second)),
                     [=](In in) { return matmul(in("a", pair.first), in("b", pair.second)); }});
  }
}

// clang-format off
Cases single_primitives() {
  return {
    {"pow", [](In in) { return pow(in.positive("x", {3, 4}), 2.5); }},
    {"pow: negative exponent", [](In in) { return pow(in.positive("x", {3, 4}), -0.5); }},
    {"pow: negative base", [](In in) { return pow(in("x", {3, 4}), 3); }},
    {"pow: exponent 0 at 0", [](In in) { return pow(relu(in("x", {3, 4})), 0); }},
    {"clamp", [](In in) { return clamp(in("x", {3, 7}), -0.5, 0.7); }},
    {"cast: to f64 and back", [](In in) { return cast(cast(in("x", {3, 4}), DType::f64), in.dtype()); }},
    {"cast: i32 passes no gradient", [](In in) { return in("x", {9}) * cast(3 * in("x", {9}), DType::i32); }},
    {"dropout", [](In in) { return dropout(in("x", {2, 3, 5}), 0.3); }},
    {"dropout: a view", [](In in) { return dropout(transpose(in("x", {5, 4})), 0.5); }},
    {"dropout: empty", [](In in) { return dropout(in("x", {0, 4}), 0.5); }},

    {"sum", [](In in) { return sum(in("x", {3, 7})); }},
    {"sum: empty", [](In in) { return sum(in("x", {0, 3})); }},
    {"sum: an empty axis", [](In in) { return sum(in("x", {0, 3}), 0); }},
    {"sum: a broadcast view", [](In in) { return sum(broadcast_to(in("x", {3, 1}), {2, 3, 4})); }},
    {"mean", [](In in) { return mean(transpose(in("x", {3, 7}))); }},
    {"max", [](In in) { return max(in("x", {3, 7})); }},
    {"max: equal extremes", [](In in) { return max(stack({in("x", {4}), in("x", {4})}), 0); }},
    {"min", [](In in) { return min(in("x", {3, 7})); }},
    {"sum_of_squares", [](In in) { return sum_of_squares(in("x", {3, 7})); }},
    {"sum_of_squares: a view", [](In in) { return sum_of_squares(slice(in("x", {3, 7}), 1, 2, 5)); }},
    {"sum_of_squares: empty", [](In in) { return sum_of_squares(in("x", {0})); }},

    {"matmul: transposed views", [](In in) { return matmul(transpose(in("a", {4, 3})), transpose(in("b", {5, 4}))); }},
    {"matmul: sliced views",
     [](In in) { return matmul(slice(in("a", {3, 6}), 1, 1, 5), slice(in("b", {4, 5}), 1, 2, 4)); }},
    {"matmul: no unit stride",
     [](In in) { return matmul(select(in("a", {3, 4, 2}), 2, 1), select(in("b", {4, 3, 2}), 2, 0)); }},
    {"matmul: a broadcast view", [](In in) { return matmul(broadcast_to(in("a", {4}), {3, 4}), in("b", {4, 2})); }},
    {"matmul: one input twice", [](In in) { return matmul(in("a", {3, 4}), transpose(in("a", {3, 4}))); }},

    {"reshape", [](In in) { return reshape(in("x", {2, 6}), {3, -1, 2}); }},
    {"reshape: a view", [](In in) { return reshape(transpose(in("x", {2, 6})), {4, 3}); }},
    {"reshape: empty", [](In in) { return reshape(in("x", {0, 6}), {2, 0, 3}); }},
    {"transpose", [](In in) { return transpose(in("x", {2, 3, 4}), 0, 2); }},
    {"permute", [](In in) { return permute(in("x", {3, 3, 3}), {1, -1, 0}); }},
    {"unsqueeze", [](In in) { return unsqueeze(transpose(in("x", {2, 3})), -1); }},
    {"squeeze", [](In in) { return squeeze(in("x", {2, 1, 3}), 1); }},
    {"broadcast_to", [](In in) { return broadcast_to(in("x", {3, 1}), {2, 3, 4}); }},
    {"clone", [](In in) { return clone(transpose(in("x", {2, 3}))); }},
    {"concat", [](In in) { return concat({in("a", {2, 3}), transpose(in("b", {3, 4}))}); }},
    {"concat: a part twice, and an empty one",
     [](In in) { return concat({in("a", {2, 3}), in("b", {2, 0}), in("a", {2, 3})}, -1); }},
    {"stack", [](In in) { return stack({in("a", {2, 3}), in("b", {2, 3})}, 1); }},

    {"slice", [](In in) { return slice(in("x", {3, 6}), 1, 1, -2); }},
    {"slice: overlapping", [](In in) { return slice(in("x", {6}), 0, 0, 4) * slice(in("x", {6}), 0, 2, 6); }},
    {"slice: empty", [](In in) { return slice(in("x", {3, 6}), 0, 2, 2); }},
    {"select", [](In in) { return select(in("x", {2, 3, 4}), 1, -1); }},
    {"split: a part unused", [](In in) { auto parts = split(in("x", {2, 6}), 3, 1); return parts[0] * parts[2]; }},
    {"lookup: repeated ids", [](In in) { return lookup(in("table", {4, 3}), in.ids({2, 5}, 4)); }},
    {"lookup: views", [](In in) { return lookup(transpose(in("table", {3, 4})), transpose(in.ids({2, 5}, 4))); }},
    {"lookup: rows of matrices", [](In in) { return lookup(in("table", {4, 2, 3}), in.ids({3}, 4)); }},
    {"lookup: no ids", [](In in) { return lookup(in("table", {4, 3}), in.ids({0}, 4)); }},
    {"pick", [](In in) { return pick(in("x", {2, 3, 5}), in.ids({2, 3}, 5)); }},
    {"pick: a view", [](In in) { return pick(transpose(in("x", {5, 3})), in.ids({3}, 5)); }},
    {"pick: at argmax", [](In in) { return pick(in("x", {3, 5}), argmax(in("x", {3, 5}))); }},
    {"pad", [](In in) { return pad(in("x", {5, 2}), Sequences({3, 0, 2})); }},
    {"pack", [](In in) { return pack(in("x", {3, 3, 2}), Sequences({3, 0, 2})); }},

    {"where: a number", [](In in) { return where(in("x", {3, 4}) > 0, in("x", {3, 4}), 0.5); }},
    {"where: a mask that broadcasts", [](In in) { return where(arange(4) < 2, in("a", {3, 1}), in("b", {})); }},
    {"where: logic", [](In in) {
       const Tensor x = in("x", {3, 7});
       return where(logical_or(logical_and(x > -1, logical_not(x > 0)), x > 1), x, square(x));
     }},
    {"masked_fill", [](In in) { return masked_fill(in("x", {2, 3, 4}), hidden_places(), -2); }},

    {"cosine", [](In in) { return cosine_similarity(in("a", {3, 5}), in("b", {3, 5})); }},
    {"mean_squared_error", [](In in) { return mean_squared_error(in("x", {6}), in.ids({6}, 5) / 2.0); }},
    {"binary_cross_entropy", [](In in) { return binary_cross_entropy(9 * in("x", {12}), in.ids({12}, 3) / 2.0); }},
    {"cross_entropy", [](In in) { return cross_entropy(in("logits", {4, 5}), in.ids({4}, 5)); }},
    {"cross_entropy: rows with no target",
     [](In in) { return cross_entropy(in("logits", {2, 3, 5}), in.targets({2, 3}, 5)); }},
    {"cross_entropy: no target at all",
     [](In in) { return cross_entropy(in("logits", {3, 5}), full({3}, kNoTarget, DType::i32)); }},
    {"cross_entropy: a view", [](In in) { return 3 * cross_entropy(transpose(in("logits", {5, 4})), in.ids({4}, 5)); }},
    {"cross_entropy: masked classes", [](In in) {
       return cross_entropy(masked_fill(in("logits", {3, 4}), equal(arange(4), 3), -INFINITY), in.ids({3}, 3));
     }},
  };
}
// clang-format on

}  // namespace

Cases primitive_cases() {
  Cases cases;
  add_binary(cases, "add", operator+);
  add_binary(cases, "subtract", operator-);
  add_binary(cases, "multiply", operator*);
  add_binary(cases, "divide", operator/);
  add_binary(cases, "maximum", maximum);
  add_binary(cases, "minimum", minimum);

  add_unary(cases, "negate", operator-);
  add_unary(cases, "square", square);
  add_unary(cases, "abs", abs);
  add_unary(cases, "exp", exp);
  add_unary(cases, "log", log, /*positive=*/true);
  add_unary(cases, "sqrt", sqrt, /*positive=*/true);
  add_unary(cases, "sin", sin);
  add_unary(cases, "cos", cos);
  add_unary(cases, "erf", erf);
  add_unary(cases, "relu", relu);
  add_unary(cases, "gelu", gelu);
  add_unary(cases, "gelu_tanh", gelu_tanh);
  add_unary(cases, "silu", silu);
  add_unary(cases, "tanh", tanh);
  add_unary(cases, "sigmoid", sigmoid);

  add_comparison(cases, "less", operator<);
  add_comparison(cases, "less or equal", operator<=);
  add_comparison(cases, "greater", operator>);
  add_comparison(cases, "greater or equal", operator>=);
  add_comparison(cases, "equal", equal);
  add_comparison(cases, "not equal", not_equal);

  add_reduction(cases, "sum", sum);
  add_reduction(cases, "mean", mean);
  add_reduction(cases, "variance", variance);
  add_reduction(cases, "max", max);
  add_reduction(cases, "min", min);

  add_softmax(cases, "softmax", softmax);
  add_softmax(cases, "log_softmax", log_softmax);
  add_products(cases);
  for (const Case& single : single_primitives()) cases.push_back(single);
  return cases;
}

}  // namespace heed::gradcheck
