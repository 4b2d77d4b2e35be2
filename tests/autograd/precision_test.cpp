#include <heed/autograd/autograd.h>
#include <heed/autograd/fused.h>

#include "support/check.h"

#include <cmath>

using namespace heed;

namespace {

// Runs check(weight) on each kernel set, with a weight as it is in i16, and stored in 16 and in 8 bits.
void in_integers(const Tensor& weight, const std::function<void(const Tensor&)>& check) {
  const std::string before = kernels_in_use();
  const UsePrecision precision(Precision::int8);
  for (const std::string& kernels : available_kernels()) {
    use_kernels(kernels);
    for (const Precision stored : {Precision::f32, Precision::i16, Precision::int8}) {
      INFO(kernels, ", stored in ", std::string(name_of(stored)));
      check(stored == Precision::f32 ? weight : quantized(weight, {stored}));
    }
  }
  use_kernels(before);
}

std::vector<bool> finite_places(const Tensor& y) {
  return transformed<bool>(y.to_vector<float>(), [](float value) { return std::isfinite(value); });
}

}  // namespace

TEST_CASE("the bf16 copy of a weight follows the weight, and each part of it") {
  const UsePrecision precision(Precision::bf16);
  const Tensor both = tensor({1, 2, 3, 4}, {2, 2}), x = ones({1, 2});
  const auto through = [&](int64_t row) { return kernel::Linear{x, slice(both, 0, row, row + 1)}.run().item(); };
  for (int i = 0; i < 4; ++i) {  // the copy is made after the first few
    CHECK(through(0) == 3);
    CHECK(through(1) == 7);
  }
  both.set({0, 1}, 5);
  CHECK(through(0) == 6);
  x.set({0, 0}, 2);
  CHECK(through(1) == 10);
}

TEST_CASE("a few rows get the same bits from a weight and from its bf16 copy") {
  const UsePrecision precision(Precision::bf16);
  const kernel::Linear linear{normal({3, 263}, RandomKey(1)), normal({131, 263}, RandomKey(2))};
  const std::vector<float> first = linear.run().to_vector<float>();
  for (int i = 0; i < 4; ++i) CHECK(linear.run().to_vector<float>() == first);
}

TEST_CASE("only what feeds a product is kept in bf16, and a variable's gradient never") {
  const Tensor x = variable(ones({3, 2})), weight = variable(tensor({1, 2, 3, 4}, {2, 2}));
  const kernel::Linear between{.x = x, .weight = weight, .feeds_product = true};
  {
    const UsePrecision precision(Precision::f32);
    CHECK(between.run().dtype() == DType::f32);
  }
  const UsePrecision precision(Precision::bf16);
  CHECK(kernel::Linear{x, weight}.run().dtype() == DType::f32);
  const Tensor y = between.run(), squares = y * y;
  CHECK(squares.dtype() == DType::bf16);
  CHECK((y + y).dtype() == DType::f32);

  sum(squares).backward();  // each of 3 rows is y = (3, 7), and dW = sum(2 y x)
  CHECK(weight.grad().dtype() == DType::f32);
  CHECK(weight.grad().to_vector<double>() == std::vector<double>{18, 18, 42, 42});
}

TEST_CASE("the projected loss gives a bias its gradient when the weight is not trained") {
  const Tensor x = normal({300, 4}, RandomKey(1)), weight = normal({8193, 4}, RandomKey(2));  // two chunks of rows
  const Tensor targets = arange(300), expected = variable(zeros({8193}));
  for (const Precision rounding : {Precision::f32, Precision::bf16}) {
    const UsePrecision precision(rounding);
    const Tensor bias = variable(zeros({8193}));
    expected.zero_grad();
    kernel::ProjectedLoss{x, weight, bias, targets}.run().backward();
    cross_entropy(matmul(x, transpose(weight)) + expected, targets).backward();
    CHECK(test::distance(bias.grad(), expected.grad()) < (rounding == Precision::f32 ? 1e-5 : 1e-2));
  }
}

TEST_CASE("in integers, a NaN or an infinity reaches the results that it belongs to, and no others") {
  for (const double odd : {NAN, INFINITY, -INFINITY}) {
    for (const int64_t rows : {1, 40}) {
      const Tensor x = normal({rows, 300}, RandomKey(1)), weight = normal({70, 300}, RandomKey(2));
      const Tensor odd_x = clone(x), odd_weight = clone(weight), in_row = zeros({rows, 70}),
                   in_column = zeros({rows, 70});
      odd_x.set({-1, 299}, odd), select(in_row, 0, -1).assign(scalar(NAN));
      odd_weight.set({33, 7}, odd), select(in_column, 1, 33).assign(scalar(NAN));
      in_integers(weight, [&](const Tensor& w) {
        CHECK(finite_places(kernel::Linear{odd_x, w}.run()) == finite_places(in_row));
      });
      in_integers(odd_weight, [&](const Tensor& w) {
        CHECK(finite_places(kernel::Linear{x, w}.run()) == finite_places(in_column));
      });
    }
  }
}

TEST_CASE("in integers, the largest sums do not overflow, and zeros and tiny numbers stay what they are") {
  // Equal vectors meet Cauchy-Schwarz's bound: here flat ones, single spikes, and each far from 1.
  const Tensor x = ones({5, 512});
  select(x, 0, 1).assign(scalar(0)), x.set({1, 3}, -7);
  select(x, 0, 2).assign(scalar(1e15)), select(x, 0, 3).assign(scalar(-1e-12)), select(x, 0, 4).assign(scalar(0));
  const std::vector<double> squares = {512, 49, 512e30, 512e-24, 0};
  in_integers(x, [&](const Tensor& w) {
    const Tensor y = kernel::Linear{x, w}.run();
    for (int64_t i = 0; i < 5; ++i) CHECK(std::abs(y.at({i, i}) - squares[i]) <= 0.02 * squares[i]);
  });
}

TEST_CASE("in integers, a row gets the same bits alone as in a batch") {
  const Tensor x = normal({37, 600}, RandomKey(1)), bias = normal({203}, RandomKey(3));
  in_integers(normal({203, 600}, RandomKey(2)), [&](const Tensor& w) {
    const Tensor all = kernel::Linear{x, w, bias, Activation::silu}.run();
    for (int64_t row = 0; row < 5; ++row) {  // a packed copy is made after the first few
      CHECK(kernel::Linear{select(x, 0, row), w, bias, Activation::silu}.run().to_vector<float>() ==
            select(all, 0, row).to_vector<float>());
    }
  });
}

TEST_CASE("in i16, an example small enough to work by hand is exact") {
  const UsePrecision precision(Precision::i16);
  const Tensor x = variable(tensor({1, 2, 3, 4}, {2, 2})), weight = variable(tensor({5, 6, 7, 8}, {2, 2}));
  const Tensor y = kernel::Linear{x, weight}.run();
  sum(y).backward();
  CHECK(y.to_vector<double>() == std::vector<double>{17, 23, 39, 53});
  CHECK(x.grad().to_vector<double>() == std::vector<double>{12, 14, 12, 14});
  CHECK(weight.grad().to_vector<double>() == std::vector<double>{4, 6, 4, 6});
}

TEST_CASE("a quantized weight takes a quarter of the memory, until something other than a product reads it") {
  const UsePrecision precision(Precision::int8);
  const Tensor exact = normal({256, 1024}, RandomKey(1)), x = normal({1024}, RandomKey(2));
  const Tensor expected = kernel::Linear{x, exact}.run();
  const auto taken = [before = memory_use().live_bytes] { return memory_use().live_bytes - before; };
  const Tensor weight = quantized(exact);
  CHECK(test::distance(kernel::Linear{x, weight}.run(), expected) < 0.03);
  CHECK(test::distance(lookup(weight, tensor(std::vector<int32_t>{9})), slice(exact, 0, 9, 10)) < 0.03);
  CHECK(taken() < 0.27 * 4 * exact.size());

  weight.assign(2 * exact);
  CHECK(taken() > 4 * exact.size());
  CHECK(test::distance(kernel::Linear{x, weight}.run(), 2 * expected) < 1e-3);
}
