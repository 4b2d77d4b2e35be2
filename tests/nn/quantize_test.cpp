#include <heed/autograd/autograd.h>
#include <heed/autograd/fused.h>
#include <heed/nn/models/quantize.h>

#include "small_models.h"

using namespace heed;
using namespace heed::nn;

namespace {

const Config kWide = Gpt2Config{.vocabulary = 256, .context = 16, .layers = 1, .heads = 2, .width = 256};

struct Effect {
  double error, share_of_memory;
};

Effect effect_of_quantizing(const Model& model) {
  const Tokens text = tokens_of(tensor(std::vector<int32_t>{5, 200, 17, 17, 96, 3, 41, 8}));
  const auto chances = [&](Precision precision) {
    const UsePrecision use(precision);
    const Evaluating evaluating(model);
    const Tensor logits = model.forward(text);
    return logits - mean(logits, -1, Axis::keep);
  };
  const Tensor exact = chances(Precision::f32);
  const int64_t before = memory_use().live_bytes;
  quantize(model);
  const double saved = before - memory_use().live_bytes;
  return {test::distance(chances(Precision::int8), exact), 1 - saved / (4 * model.parameter_count())};
}

}  // namespace

TEST_CASE("quantizing takes the frozen matrices to 8 bits, and leaves those that train") {
  const Model model(kWide);
  CHECK(effect_of_quantizing(model).error < 1e-3);
  model.freeze([](const Parameter&) { return true; });
  const auto [error, share_of_memory] = effect_of_quantizing(model);
  CHECK(error > 2e-3);
  CHECK(error < 0.04);
  CHECK(share_of_memory < 0.29);
}

TEST_CASE("a matrix that 8 bits would spoil keeps 16") {
  // As in GPT-2: the last norm gives one huge channel, which the logits ignore.
  const Model model(kWide);
  find_tensor(model.parameters(), "final_norm.bias").set({0}, 500);
  select(find_tensor(model.parameters(), "tokens.weight").detach(), 1, 0).assign(scalar(0));
  {
    const Tensor table = find_tensor(model.parameters(), "tokens.weight").detach(), x = normal({8, 256});
    select(x, 1, 0).assign(scalar(500));
    const UsePrecision int8(Precision::int8);
    REQUIRE(test::distance(kernel::Linear{x, quantized(table)}.run(), kernel::Linear{x, table}.run()) > 0.1);
  }
  model.freeze([](const Parameter&) { return true; });
  const auto [error, share_of_memory] = effect_of_quantizing(model);
  CHECK(error < 0.04);
  CHECK(share_of_memory < 0.31);
}

TEST_CASE("weights that are stored in bf16 are widened one at a time") {
  const NamedTensors stored = transformed(Model(kWide).parameters(), [](const NamedTensor& weight) {
    return NamedTensor{weight.name, cast(weight.tensor.detach(), DType::bf16)};
  });
  const auto load = [&](Precision precision) {
    const UsePrecision use(precision);
    const auto source = [&](const std::string& path, const Shape&) { return find_tensor(stored, path); };
    return Model(kWide, Builder(1, DType::f32, source, Builder::Stored::shared));
  };
  const Model eager = load(Precision::f32);
  const int64_t before = memory_use().live_bytes;
  const Model late = load(Precision::int8);
  CHECK(memory_use().live_bytes == before);
  for (const auto& [name, weight] : eager.parameters())
    CHECK(test::distance(find_tensor(late.parameters(), name), weight) == 0);
}
