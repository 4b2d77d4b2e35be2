#include "support/check.h"

using namespace heed;
using namespace heed::test;

namespace {

Tensor kept(const Shape& shape, double rate, const RandomState& state) {
  set_random_state(state);
  return cast(dropout(ones(shape), rate) > 0, DType::f64);
}

// Of two sets of `a.size()` independent numbers, it stays within 5 / sqrt(size) but once in a million times.
void check_uncorrelated(const Tensor& a, const Tensor& b) {
  const Tensor x = a - mean(a), y = b - mean(b);
  CHECK(std::abs(sum(x * y).item()) / (length(x) * length(y)) < 5 / std::sqrt(a.size()));
}

}  // namespace

TEST_CASE("random tensors have their distributions") {
  const Tensor gauss = normal({100'000}, RandomKey(1), DType::f64), flat = uniform({100'000}, RandomKey(2), DType::f64);
  const auto share = [](const Tensor& mask) { return mean(cast(mask, DType::f64)).item(); };
  CHECK(std::abs(mean(gauss).item()) < 0.015);
  CHECK(std::abs(variance(gauss, 0).item() - 1) < 0.02);
  CHECK(std::abs(share(abs(gauss) < 1) - 0.6827) < 0.007);
  CHECK(std::abs(share(flat < 0.3) - 0.3) < 0.007);
  CHECK(min(flat).item() >= 0);
  CHECK(max(flat).item() < 1);
  check_uncorrelated(slice(gauss, 0, 0, -1), slice(gauss, 0, 1, 100'000));
}

TEST_CASE("a key gives the same numbers in every dtype, and other keys give others") {
  const RandomKey key(7);
  CHECK(numbers(normal({50}, key)) == numbers(cast(normal({50}, key, DType::f64), DType::f32)));
  check_uncorrelated(normal({10'000}, key / 1), normal({10'000}, key / 2));
  check_uncorrelated(normal({10'000}, key / "ab"), normal({10'000}, key / "ba"));
  check_uncorrelated(normal({10'000}), normal({10'000}));
}

TEST_CASE("dropout zeroes its rate, and scales the rest") {
  in_every_way([] {
    for (const double rate : {0.01, 0.1, 0.5, 0.9}) {
      const Tensor y = dropout(ones({20, 50, 100}), rate), mask = cast(y > 0, DType::f32);
      CHECK(std::abs(1 - mean(mask).item() - rate) < 5 * std::sqrt(rate * (1 - rate) / y.size()));
      CHECK(distance(y, mask / (1 - rate)) < 1e-6);
    }
    CHECK(numbers(dropout(tensor({1, 2}), 0)) == Numbers{1, 2});
  });
}

TEST_CASE("dropout masks are independent across seeds, steps, sites and every axis") {
  const Shape shape = {40, 40, 64};
  const Tensor mask = kept(shape, 0.5, {});
  CHECK(numbers(kept(shape, 0.5, {})) == numbers(mask));
  check_uncorrelated(mask, kept(shape, 0.5, {.seed = kDefaultSeed + 1}));
  check_uncorrelated(mask, kept(shape, 0.5, {.step = 1}));
  check_uncorrelated(mask, kept(shape, 0.5, {.site = 1}));
  check_uncorrelated(kept(shape, 0.5, {.step = 1}), kept(shape, 0.5, {.site = 1}));
  check_uncorrelated(slice(slice(mask, 0, 0, 20), 1, 20, 40), slice(slice(transpose(mask, 0, 1), 0, 0, 20), 1, 20, 40));
  for (int64_t axis = 0; axis < 3; ++axis) {
    for (const int64_t shift : {1, 2, 8, 16}) {
      check_uncorrelated(slice(mask, axis, 0, -shift), slice(mask, axis, shift, shape[axis]));
    }
  }
}

TEST_CASE("an example gets the same dropout mask in a part of its batch") {
  const Tensor whole = kept({5, 4, 30}, 0.5, {});
  CHECK(numbers(kept({2, 4, 30}, 0.5, {.first_example = 3})) == numbers(slice(whole, 0, 3, 5)));
}

TEST_CASE("packed rows get the dropout mask of their padded batch") {
  const Sequences sequences({4, 1, 3});
  const Tensor padded = kept({3, 4, 30}, 0.5, {});
  const PackedRows rows(sequences);
  CHECK(numbers(kept({8, 30}, 0.5, {})) == numbers(pack(padded, sequences)));
}
