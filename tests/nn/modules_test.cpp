#include <heed/nn/nn.h>

#include "support/check.h"

using namespace heed;
using namespace heed::nn;
using namespace heed::test;

namespace {

class Pair : public Module<Pair> {
 public:
  explicit Pair(const Builder& at) : Module(at), first(at / 1, 3, 4), tenth(at / 10, 4, 2, {.bias = false}) {}
  Tensor forward(const Tensor& x) const { return tenth(first(x)); }

  Linear first, tenth;
};

std::vector<std::string> names_of(const NamedTensors& tensors) {
  std::vector<std::string> names;
  for (const NamedTensor& tensor : tensors) names.push_back(tensor.name);
  return names;
}

}  // namespace

TEST_CASE("a module lists its own parameters, by path, in order") {
  const Pair pair(Builder() / "pair");
  CHECK(names_of(pair.parameters()) == std::vector<std::string>{"pair.1.weight", "pair.1.bias", "pair.10.weight"});
  CHECK(names_of(pair.first.parameters()) == std::vector<std::string>{"pair.1.weight", "pair.1.bias"});
  CHECK(pair.parameter_count() == 12 + 4 + 8);
  CHECK_FALSE(pair.tenth.bias());
}

TEST_CASE("errors and steps name the module that they come from") {
  const Pair pair(Builder() / "pair");
  in_every_way([&] {
    check_error([&] { pair(ones({2, 5})); }, {"in pair.1", "[2, 5]"});
    CHECK(module_path().empty());
    std::vector<std::string> modules;
    for (const BackwardStep& step : backward_steps(sum(pair(ones({2, 3}))))) {
      if (modules.empty() || modules.back() != step.module) modules.push_back(step.module);
    }
    CHECK(modules == std::vector<std::string>{"", "pair.10", "pair.1"});
  });
}

TEST_CASE("first values follow from the seed and the path alone") {
  const auto values = [](const Builder& at, const char* name) { return at.parameter(name, {100, 100}, {3, 0.5}); };
  const Builder crowded(5);
  const Tensor other = values(crowded, "other"), weight = values(crowded, "weight");
  CHECK(weight.requires_grad());
  CHECK(distance(weight, values(Builder(5), "weight")) == 0);
  CHECK(distance(weight, values(Builder(5, DType::f64), "weight")) < 1e-6);
  CHECK(distance(weight, values(Builder(6), "weight")) > 0.1);
  CHECK(distance(weight, other) > 0.1);
  CHECK(std::abs(mean(weight).item() - 3) < 0.025);
  CHECK(std::abs(length(weight - 3) / 100 - 0.5) < 0.02);
}

TEST_CASE("a builder takes stored values, and refuses a wrong shape or a name used twice") {
  const Builder at(1, DType::f64, [](const std::string& path, const Shape&) {
    return path.ends_with("stored") ? tensor({1, 2}) : Tensor();
  });
  const Tensor stored = at.parameter("stored", {2}, {});
  CHECK(numbers(stored) == Numbers{1, 2});
  CHECK(stored.dtype() == DType::f64);
  CHECK(numbers(at.parameter("fresh", {2}, {.mean = 7})) == Numbers{7, 7});
  check_error([&] { (at / "a").parameter("stored", {3}, {}); }, {"a.stored", "[2]", "[3]"});
  check_error([&] { at.parameter("fresh", {2}, {}); }, {"fresh"});
}

TEST_CASE("a module takes stored parameters, all or none") {
  const UsePrecision exact(Precision::f32);
  const Linear layer(Builder() / "up", 1, 2);
  const NamedTensor weight{"up.weight", tensor({1, 2}, {2, 1})}, bias{"up.bias", tensor({3, 4})};
  check_error([&] { layer.load_parameters({bias}); }, {"lack", "up.weight"});
  check_error([&] { layer.load_parameters({bias, {"up.weight", ones({2})}}); }, {"up.weight", "[2, 1]", "[2]"});
  check_error([&] { layer.load_parameters({weight, bias, {"down.bias", ones({2})}}); }, {"down.bias"});
  CHECK(length(layer.bias()) == 0);
  layer.load_parameters({bias, weight});
  CHECK(numbers(layer(tensor({10}))) == Numbers{13, 24});
}

TEST_CASE("Linear") {
  in_every_way([] {
    const Linear layer(Builder(), 2, 3, {.activation = Activation::relu});
    CHECK(length(layer.bias()) == 0);
    layer.weight().assign(tensor({1, 2, 3, 4, -5, -6}, {3, 2}));
    layer.bias().assign(tensor({10, 20, 1}));
    CHECK(numbers(layer(tensor({1, 2}))) == Numbers{15, 31, 0});
    CHECK(layer(ones({4, 5, 2})).shape() == Shape{4, 5, 3});
  });
}

TEST_CASE("LayerNorm") {
  in_every_way([] {
    const LayerNorm norm(Builder(), 4, /*epsilon=*/4);  // the variance below is 5, so rows are divided by 3
    const Tensor x = tensor({1, 3, 5, 7, 9, 9, 9, 9}, {2, 4});
    CHECK(distance(norm(x), tensor({-3, -1, 1, 3, 0, 0, 0, 0}, {2, 4}) / 3) < 1e-6);
    find_tensor(norm.parameters(), "weight").assign(tensor({3, 6, 9, 12}));
    find_tensor(norm.parameters(), "bias").assign(tensor({1, 1, 1, 0}));
    CHECK(distance(norm(x), tensor({-2, -1, 4, 12, 1, 1, 1, 0}, {2, 4})) < 1e-6);
  });
}

TEST_CASE("an embedding that is read both ways gets the sum of both gradients") {
  in_every_way([] {
    const Embedding table(Builder(), 5, 4, /*init_std=*/1);
    const Tensor ids = tensor({1, 1, 3}, {3}, DType::i32), targets = tensor({0, 3, 1}, {3}, DType::i32);
    table.loss(table(ids), targets).backward();

    const Tensor in = variable(clone(table.weight().detach())), out = variable(clone(table.weight().detach()));
    cross_entropy(matmul(lookup(in, ids), transpose(out)), targets).backward();
    CHECK(distance(table.weight().grad(), in.grad() + out.grad()) < 1e-5);
  });
}

TEST_CASE("Dropout acts in training only, and the switch is for the whole model") {
  const Builder at;
  const Dropout layer(at / "dropout", 0.5);
  const Pair pair(at / "pair");
  const Tensor x = ones({10, 10});
  CHECK(min(layer(x)).item() == 0);
  CHECK(max(layer(x)).item() == 2);
  pair.set_training(false);
  CHECK(layer.rate() == 0);
  CHECK(distance(layer(x), x) == 0);
  check_error([&] { Dropout(at / "bad", 1.5); }, {"1.5"});
}

TEST_CASE("Residual normalises the sublayer's input, or the sum") {
  in_every_way([] {
    const Tensor x = tensor({1, 3, 5, 7}, {1, 4});
    const auto run = [&](Norm norm, double epsilon) {
      return Residual(Builder(), {.width = 4, .heads = 1, .norm = norm, .norm_epsilon = epsilon})(
          x, [](const Tensor& h) { return 3 * h; });
    };
    CHECK(distance(run(Norm::pre, 4), tensor({-2, 2, 6, 10}, {1, 4})) < 1e-6);        // x + 3 (x - 4) / sqrt(5 + 4)
    CHECK(distance(run(Norm::post, 64), tensor({-3, -1, 1, 3}, {1, 4}) / 3) < 1e-6);  // (4x - 16) / sqrt(80 + 64)
  });
}

TEST_CASE("sinusoids") {
  const Tensor table = sinusoids(3, 4, DType::f64);  // its frequencies are 1 and 1/100
  CHECK(numbers(select(table, 0, 0)) == Numbers{0, 1, 0, 1});
  CHECK(distance(select(table, 0, 2), tensor(Numbers{std::sin(2), std::cos(2), std::sin(0.02), std::cos(0.02)})) <
        1e-12);
  CHECK(sinusoids(2, 5).at({1, 4}) == doctest::Approx(std::sin(std::pow(10000, -0.8))));
  CHECK(sinusoids(5000, 4).at({4999, 2}) == doctest::Approx(std::sin(49.99)).epsilon(1e-6));
}

TEST_CASE("positions add nothing, fixed waves to the scaled tokens, or learned rows") {
  const Tensor x = ones({2, 4}), places = tensor({2, 0}, {2}, DType::i32);
  const PositionEmbedding none(Builder(), Positions::none, 3, 4), waves(Builder(), Positions::sinusoidal, 3, 4);
  const PositionEmbedding learned(Builder(), Positions::learned, 3, 4);
  CHECK(distance(none(x, places), x) == 0);
  CHECK(none.parameter_count() + waves.parameter_count() == 0);
  CHECK(distance(waves(x, places), x * std::sqrt(4) + lookup(sinusoids(3, 4), places)) < 1e-6);
  CHECK(distance(learned(x, places), x + lookup(learned.parameters().at(0).tensor, places)) == 0);
}
