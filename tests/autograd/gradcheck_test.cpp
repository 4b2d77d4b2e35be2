#include "support/check.h"

using namespace heed;
using namespace heed::test;

namespace {

Tensor random_variable(const Shape& shape) { return variable(normal(shape, RandomKey(1), DType::f64)); }

// The identity, with whatever gradient rule the test wants.
Tensor with_rule(const Tensor& x, const std::function<Tensor(const Tensor&)>& rule) {
  return record({"test"}, clone(x.detach()), {{x, rule}});
}

}  // namespace

TEST_CASE("the checker passes a right gradient, and leaves the variable as it was") {
  const Tensor x = random_variable({3, 4});
  const Numbers values = numbers(x);
  x.set_grad(full({3, 4}, 7, DType::f64));
  const GradientCheck check = check_gradients([&] { return dropout(sin(x), 0.5); }, {{"x", x}}).at(0);
  CHECK(check.passed);
  CHECK(check.name == "x");
  CHECK(check.elements == 12);
  CHECK(check.error < 1e-8);
  CHECK(numbers(x) == values);
  CHECK(numbers(x.grad()) == Numbers(12, 7));
}

TEST_CASE("the checker points at the one element that is wrong") {
  const Tensor x = random_variable({3, 4}), factors = ones({3, 4}, DType::f64);
  factors.set({2, 1}, 1.001);
  const auto f = [&] { return sum(with_rule(x, [&](const Tensor& dy) { return dy * factors; })); };
  const GradientCheck check = check_gradients(f, {{"x", x}}).at(0);
  CHECK_FALSE(check.passed);
  CHECK(check.index == Shape{2, 1});
  CHECK(check.analytic == doctest::Approx(1.001));
  CHECK(check.numeric == doctest::Approx(1));
}

TEST_CASE("the checker fails gradients that are swapped, cut or NaN") {
  const Tensor x = random_variable({3, 3});
  const auto passes = [&](const std::function<Tensor()>& f) { return check_gradients(f, {{"x", x}}).at(0).passed; };
  CHECK_FALSE(passes([&] { return with_rule(x, [](const Tensor& dy) { return transpose(dy); }); }));
  CHECK_FALSE(passes([&] { return sin(x.detach()); }));
  CHECK_FALSE(passes([&] { return with_rule(x, [](const Tensor& dy) { return dy * NAN; }); }));
  CHECK_FALSE(passes([&] { return x + NAN; }));
}

TEST_CASE("the checker passes gradients that are zero, or zero but for rounding") {
  const Tensor x = random_variable({3, 4}), shift = random_variable({3, 1}), unused = random_variable({2});
  const NamedTensors variables = {{"x", x}, {"shift", shift}, {"unused", unused}};
  for (const GradientCheck& check : check_gradients([&] { return softmax(x + shift); }, variables)) {
    CHECK_MESSAGE(check.passed, check.name);
  }
}

TEST_CASE("the few elements that are checked include the largest gradients") {
  const Tensor table = random_variable({1000, 2}), id = tensor({617}, {1}, DType::i32);
  const auto f = [&] { return with_rule(lookup(table, id), [](const Tensor& dy) { return dy * 2; }); };
  const GradientCheck check = check_gradients(f, {{"table", table}}, {.elements = 3}).at(0);
  CHECK(check.elements == 3);
  CHECK_FALSE(check.passed);
  CHECK(check.index.at(0) == 617);
}

TEST_CASE("the checker restores a variable when the function throws") {
  const Tensor x = variable(scalar(1, DType::f64));
  const auto f = [&] {
    if (x.item() != 1) fail("moved");
    return x * 2;
  };
  check_error([&] { check_gradients(f, {{"x", x}}); }, {"moved"});
  CHECK(x.item() == 1);
  CHECK_FALSE(x.grad());
}

TEST_CASE("the checker refuses f32 and constants") {
  const Tensor narrow = variable(ones({2})), constant = ones({2}, DType::f64), x = random_variable({2});
  check_error([&] { check_gradients([&] { return 2 * narrow; }, {{"narrow", narrow}}); }, {"narrow", "f32", "f64"});
  check_error([&] { check_gradients([&] { return 2 * constant; }, {{"c", constant}}); }, {"variable()"});
  check_error([&] { check_gradients([&] { return cast(x, DType::f32); }, {{"x", x}}); }, {"f32", "f64"});
}
