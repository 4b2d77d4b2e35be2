#include "support/check.h"

using namespace heed;
using namespace heed::test;

TEST_CASE("a tensor is made from values, and gives them back") {
  const Tensor x = tensor({1, 2, 3, 4, 5, 6}, {2, -1});
  CHECK(x.shape() == Shape{2, 3});
  CHECK(x.shape(-1) == 3);
  CHECK(x.rank() == 2);
  CHECK(x.size() == 6);
  CHECK(x.at({1, 0}) == 4);
  CHECK(transpose(x).to_vector<int32_t>() == std::vector<int32_t>{1, 4, 2, 5, 3, 6});
  CHECK(numbers(arange(3)) == Numbers{0, 1, 2});
  CHECK(numbers(full({2}, 1.5, DType::bf16)) == Numbers{1.5, 1.5});
  CHECK(tensor(Numbers{0.1}).item() == 0.1);
  CHECK(tensor(std::vector<int32_t>{2'000'000'001}).item() == 2'000'000'001);
}

TEST_CASE("views share their values, and a clone does not") {
  const Tensor x = zeros({2, 3}), copy = clone(x);
  select(transpose(x), 0, 1).assign(tensor({7, 8}));
  reshape(x, {6}).set({5}, 9);
  CHECK(numbers(x) == Numbers{0, 7, 0, 0, 8, 9});
  CHECK(length(copy) == 0);
}

TEST_CASE("a tensor can be assigned a view of itself") {
  const Tensor x = tensor({1, 2, 3, 4}, {2, 2}), y = tensor({1, 2, 3, 4});
  x.assign(transpose(x));
  CHECK(numbers(x) == Numbers{1, 3, 2, 4});
  slice(y, 0, 1, 4).assign(slice(y, 0, 0, 3));
  CHECK(numbers(y) == Numbers{1, 1, 2, 3});
}

TEST_CASE("a product reads a weight as it is, after any kind of write") {
  for (const Precision precision : {Precision::f32, Precision::bf16}) {
    const UsePrecision use_precision(precision);
    const Tensor x = ones({40, 64}), weight = variable(ones({64, 64}));
    const auto first = [&] { return kernel::Linear{x, weight}.run().at({0, 0}); };
    CHECK(first() == 64);
    weight.assign(full({64, 64}, 2));
    CHECK(first() == 128);
    select(weight, 0, 0).set({0}, 3);
    CHECK(first() == 129);
    kernel::AdamUpdate{.weight = weight,
                       .gradient = zeros({64, 64}),
                       .m = zeros({64, 64}),
                       .v = zeros({64, 64}),
                       .rate = 1,
                       .epsilon = 1,
                       .weight_decay = 0.5}
        .run();
    CHECK(first() == 64.5);
  }
}

TEST_CASE("bf16 rounds to the nearest, and ties to even") {
  const double step = 1.0 / 128;
  const Tensor x = tensor({1 + 0.5 * step, 1 + 1.5 * step, 1 + 0.6 * step, -INFINITY});
  CHECK(numbers(cast(x, DType::bf16)) == Numbers{1, 1 + 2 * step, 1 + step, -INFINITY});
}

TEST_CASE("a tensor refuses what does not fit") {
  const Tensor x = zeros({2, 3});
  check_error([&] { x.item(); }, {"[2, 3]"});
  check_error([&] { x.at({2, 0}); }, {"[2, 3]"});
  check_error([&] { x.at({0}); }, {"[2, 3]"});
  check_error([&] { x.shape(2); }, {"axis"});
  check_error([&] { x.assign(ones({4})); }, {"[4]"});
  check_error([&] { variable(x).set_grad(ones({4})); }, {"[4]"});
  check_error([] { tensor({1, 2, 3}, {2, 2}); }, {"[2, 2]"});
  check_error([] { zeros({-2}); }, {"-2"});
  check_error([] { zeros({int64_t{1} << 40, int64_t{1} << 40}); }, {"1099511627776"});
  check_error([] { Tensor().shape(); }, {"tensor is missing"});
}

TEST_CASE("the runtime refuses unknown kernels and thread counts") {
  CHECK(available_kernels().back() == "reference");
  check_error([] { use_kernels("abacus"); }, {"abacus", "reference"});
  check_error([] { set_threads(0); }, {"got 0"});
}

TEST_CASE("printing") {
  CHECK(to_string(Shape{12, 64}) == "[12, 64]");
  CHECK(to_string(Shape{}) == "[]");
  CHECK(to_string(Tensor()) == "no tensor");
  CHECK(fmt::format("{}", scalar(2.5)) == "f32 []: 2.5");
  CHECK(to_string(zeros({0, 3})) == "f32 [0, 3]: []");
  CHECK(to_string(tensor({1.0 / 3, -10}, {2}, DType::f64)) == "f64 [2]: [  0.3333, -10.0000]");
  CHECK(to_string(tensor({1e-5, -2e-4})) == "f32 [2]: [ 1.000e-05, -2.000e-04]");
  CHECK(to_string(tensor({1, NAN, -INFINITY})) == "f32 [3]: [   1,  nan, -inf]");
  CHECK(to_string(arange(100)) == "i32 [100]: [ 0,  1,  2, ..., 97, 98, 99]");
  CHECK(to_string(transpose(tensor({1, -2.5, 30, 4}, {2, 2}))) ==
        "f32 [2, 2]:\n"
        "[[ 1.0, 30.0],\n"
        " [-2.5,  4.0]]");
  CHECK(to_string(reshape(arange(8), {2, 2, 2})) ==
        "i32 [2, 2, 2]:\n"
        "[[[0, 1],\n"
        "  [2, 3]],\n"
        "\n"
        " [[4, 5],\n"
        "  [6, 7]]]");
  CHECK(to_string(reshape(arange(300), {30, 10})) ==
        "i32 [30, 10]:\n"
        "[[  0,   1,   2, ...,   7,   8,   9],\n"
        " [ 10,  11,  12, ...,  17,  18,  19],\n"
        " [ 20,  21,  22, ...,  27,  28,  29],\n"
        " ...,\n"
        " [270, 271, 272, ..., 277, 278, 279],\n"
        " [280, 281, 282, ..., 287, 288, 289],\n"
        " [290, 291, 292, ..., 297, 298, 299]]");
}

TEST_CASE("a tensor that keeps growing leaves no memory behind") {
  constexpr int64_t kMebibyte = 1 << 20;
  const int64_t before = memory_use().reserved_bytes;
  for (int64_t size = 70; size <= 90; size += 4) zeros({size * kMebibyte / 4});
  CHECK(memory_use().reserved_bytes - before < 100 * kMebibyte);
}
