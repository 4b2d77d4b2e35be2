// Random cases, each from its own seed. A failure names the seed.
#include "support/check.h"
#include "support/dice.h"

using namespace heed;
using namespace heed::test;

namespace {

struct GraphStep {
  const char* name;
  Tensor (*apply)(const Tensor& a, const Tensor& b, int64_t axis);  // of two square matrices, and gives another
};

constexpr int64_t kSide = 3;

#define HEED_STEP(expression)                                                          \
  {#expression, []([[maybe_unused]] const Tensor& a, [[maybe_unused]] const Tensor& b, \
                   [[maybe_unused]] int64_t axis) { return Tensor(expression); }}

// All are smooth, since finite differences are wrong at a corner, and none lets values grow fast.
const std::vector<GraphStep> kGraphSteps = {
    HEED_STEP(a + b),
    HEED_STEP(a - 0.5 * b),
    HEED_STEP(a* tanh(b)),
    HEED_STEP(a / (square(b) + 1)),
    HEED_STEP(matmul(tanh(a), b)),
    HEED_STEP(transpose(a)),
    HEED_STEP(gelu(a) + gelu_tanh(b)),
    HEED_STEP(silu(a) - sigmoid(b)),
    HEED_STEP(sin(a) * cos(b)),
    HEED_STEP(exp(erf(a))),
    HEED_STEP(log(square(a) + 1)),
    HEED_STEP(sqrt(square(a) + 1) - pow(square(b) + 1, -1.5)),
    HEED_STEP(softmax(a, axis)),
    HEED_STEP(log_softmax(a, axis)),
    HEED_STEP(a * 2 - mean(b, axis, Axis::keep)),
    HEED_STEP(a + sum(b, axis)),
    HEED_STEP(a / (variance(b, axis, Axis::keep) + 1)),
    HEED_STEP(broadcast_to(select(a, axis, 1), {kSide, kSide})),
    HEED_STEP(slice(concat({a, b}, axis), axis, 1, kSide + 1)),
    HEED_STEP(mean(permute(stack({a, b}, axis), {2, 0, 1}), axis + 1)),
    HEED_STEP(reshape(reshape(transpose(a), {-1}), {kSide, kSide})),
    HEED_STEP(lookup(a, tensor(std::vector<int32_t>{2, 0, 2}))),
    HEED_STEP(where(arange(kSide) < unsqueeze(arange(kSide), 1), a, b)),
    HEED_STEP(a + cross_entropy(b, tensor(std::vector<int32_t>{1, kNoTarget, 0})))};

#undef HEED_STEP

Tensor any_tensor(Dice& dice) {
  Shape shape(dice.between(0, 4));
  for (int64_t& size : shape) size = dice.between(0, 5);
  const Tensor values = cast(normal(shape, dice.key(), DType::f64) * 1000,
                             dice.one_of({DType::f64, DType::f32, DType::bf16, DType::i32}));
  return values.rank() >= 2 && dice.flip() ? transpose(values) : values;
}

}  // namespace

TEST_CASE("the gradients of random graphs equal finite differences") {
  for (int64_t seed = 0; seed < 100; ++seed) {
    Dice dice(seed);
    NamedTensors variables;
    for (const char* name : {"x", "y", "z"})
      variables.push_back({name, variable(normal({kSide, kSide}, dice.key(), DType::f64))});

    // A node reads the latest one and any other, itself too, so paths part and meet again.
    const Dice plan = dice;
    std::string names;
    const auto graph = [&] {
      Dice next = plan;
      names.clear();
      std::vector<Tensor> nodes = {variables[0].tensor, variables[1].tensor, variables[2].tensor};
      for (int64_t left = next.between(2, 10); left > 0; --left) {
        const GraphStep step = next.one_of(kGraphSteps);
        Tensor a = nodes.back(), b = next.one_of(nodes);
        if (next.flip()) std::swap(a, b);
        nodes.push_back(step.apply(a, b, next.between(0, 1)));
        names += fmt::format("{}; ", step.name);
      }
      return nodes.back() + next.one_of(nodes) + nodes[0] * nodes[1] * nodes[2];
    };
    for (const GradientCheck& check : check_gradients(graph, variables))
      CHECK_MESSAGE(check.passed, "seed ", seed, ", ", check.name, ": ", check.analytic, " for ", check.numeric, " in ",
                    names);
  }
}

TEST_CASE("random tensors under random names are loaded as they were saved") {
  const ScratchFolder folder;
  for (int64_t seed = 0; seed < 30; ++seed) {
    CAPTURE(seed);
    Dice dice(seed);
    Safetensors saved{{}, {{"format", dice.text(8)}, {"a" + dice.text(8), dice.text(20)}}};
    for (int64_t left = dice.between(0, 6); left > 0; --left)
      saved.tensors.push_back({fmt::format("{}{}", left, dice.text(8)), any_tensor(dice)});
    save_safetensors(folder / "a", saved);

    const Safetensors loaded = load_safetensors(folder / "a");
    CHECK(loaded.metadata == saved.metadata);
    CHECK(loaded.tensors.size() == saved.tensors.size());
    for (const auto& [name, values] : saved.tensors) {
      const Tensor found = find_tensor(loaded.tensors, name);
      REQUIRE(found);
      CHECK(found.dtype() == values.dtype());
      CHECK(found.shape() == values.shape());
      CHECK(numbers(found) == numbers(values));
    }
  }
}
