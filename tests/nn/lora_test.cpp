// Adapters, weights that stay in bf16, recomputed layers and shared starts, each against the plain way to the same
// numbers.
#include <heed/autograd/autograd.h>
#include <heed/autograd/detail/narrow.h>
#include <heed/nn/nn.h>

#include <support/check.h>
#include <support/scratch_folder.h>

namespace heed::nn {
namespace {

using namespace heed::test;

Config small_for_lora(std::string_view family) {
  Config config(find_family(family));
  config.vocabulary = 50, config.context = 40, config.layers = 3, config.width = 48;
  if (config.body() == BodyKind::decoder && family != "gpt2") config.key_heads = 2;
  return config;
}

// No parameter is zero, and all are bf16 exactly.
Model with_random_adapters(const Config& config, int64_t rank = 3, DType stored = DType::bf16) {
  const auto source = [=](const std::string& path, const Shape& shape) {
    return cast(cast(normal(shape, RandomKey(1) / path) * 0.2, DType::bf16), stored);
  };
  return Model(config, Builder(1, DType::f32, source).with_lora({rank}));
}

Tokens texts_for_lora(const std::vector<int64_t>& lengths) {
  const Sequences sequences(lengths);
  return {cast(uniform({sequences.tokens()}, RandomKey(2)) * 47 + 3, DType::i32), sequences};
}

// The loss, and then all the gradients.
Tensor loss_and_gradients(const Model& model, const Tokens& text, const Tensor& targets) {
  set_random_state({.seed = 5});
  const Tensor loss = model.loss(text, text, targets);
  loss.backward();
  std::vector<Tensor> all{reshape(loss.detach(), {1})};
  for (const auto& [name, parameter] : model.trained_parameters()) {
    all.push_back(reshape(parameter.grad(), {-1}));
    parameter.zero_grad();
  }
  return concat(all);
}

TEST_CASE("only the adapters train, and the model starts as it was") {
  const Config config = small_for_lora("llama");
  const Model plain(config), adapted(config, Builder().with_lora({4}));
  CHECK(adapted.trained_parameters().size() == 3 * 7 * 2);
  for (const Parameter& parameter : adapted.describe_parameters())
    CHECK(parameter.tensor.requires_grad() == is_of_adapter(parameter.name));
  const UsePrecision exact(Precision::f32);
  CHECK(test::distance(adapted(texts_for_lora({9, 30})), plain(texts_for_lora({9, 30}))) == 0);
}

TEST_CASE(
    "frozen weights stay in bf16 through training and saving, in every precision, and the kernels give the formula's "
    "numbers") {
  const Config config = small_for_lora("qwen3");
  const Tokens text = texts_for_lora({9, 30});
  const Tensor expected = [&] {
    const UsePrecision exact(Precision::f32);
    const UseMode formulas(Mode::composed);
    return loss_and_gradients(with_random_adapters(config, 3, DType::f32), text, text.ids);
  }();
  for (const auto& [rounding, most] :
       {std::pair(Precision::f32, 1e-5), {Precision::i16, 5e-3}, {Precision::bf16, 5e-2}, {Precision::int8, 1e-1}}) {
    CAPTURE(name_of(rounding));
    const UsePrecision scope(rounding);
    const Model model = with_random_adapters(config);
    if (rounding == Precision::int8) quantize(model, ExactValues::kept);
    CHECK(test::distance(loss_and_gradients(model, text, text.ids), expected) < most);
    const ScratchFolder folder;
    save_model(model, folder.path());
    generate(model, std::vector{3, 4}, {.max_tokens = 5});
    for (const Parameter& parameter : model.describe_parameters())
      if (!parameter.trains && parameter.tensor.rank() == 2)
        CHECK(heed::detail::stored_form(parameter.tensor).dtype() == DType::bf16);
  }
}

TEST_CASE("the merged model, and the base with its stored adapter, compute what the adapters do") {
  const UsePrecision exact(Precision::f32);
  for (const char* family : {"gpt2", "qwen2", "modernbert", "mpnet", "t5", "bart"}) {
    CAPTURE(family);
    const Model model = with_random_adapters(small_for_lora(family));
    const ScratchFolder folder;
    save_model(model, folder / "merged");
    save_model(with_random_adapters(model.config(), 0), folder / "base");
    save_adapter(model, "base", folder / "adapter");
    const Evaluating evaluating(model);
    for (const Tokens& text : {texts_for_lora({1}), texts_for_lora({9, 30})}) {
      const Tensor expected = model(text, text);
      CHECK(test::distance(load_model(folder / "merged")(text, text), expected) < 1e-4);
      CHECK(test::distance(load_model(folder / "base", {.adapter = folder / "adapter"})(text, text), expected) < 1e-4);
      CHECK(test::distance(load_model(folder / "base")(text, text), expected) > 1e-3);
    }
  }
}

TEST_CASE("layers that run again give the same gradients, dropout and all, from less memory") {
  const UsePrecision exact(Precision::f32);
  const Tokens text = texts_for_lora({40, 30});
  for (const auto& [family, rank] : {std::pair("llama", 3), {"t5", 3}, {"t5", 0}, {"mpnet", 0}}) {
    Config config = small_for_lora(family);
    config.dropout = 0.2;
    std::vector<Tensor> gradients;
    std::vector<int64_t> kept;
    for (const int64_t most : {INT64_MAX, int64_t{30}, int64_t{0}}) {
      config.most_kept_tokens = most;
      const Model model = with_random_adapters(config, rank);
      gradients.push_back(loss_and_gradients(model, text, text.ids));
      const int64_t before = memory_use().live_bytes;
      const Tensor graph = model.read(text, text);
      kept.push_back(memory_use().live_bytes - before);
    }
    CHECK(test::distance(gradients[1], gradients[0]) < 1e-5);
    CHECK(test::distance(gradients[2], gradients[0]) < 1e-5);
    CHECK(kept[1] < kept[0] * 3 / 5);
    CHECK(kept[2] < kept[1] * 3 / 5);
  }
}

TEST_CASE("texts that share their start give the loss and the gradients of the whole texts") {
  const UsePrecision exact(Precision::f32);
  const Tokens whole = tokens_of({{5, 6, 7, 8, 9}, {5, 6, 7, 10}, {5, 6, 7, 11, 12, 13}});
  const Tensor targets = tensor(std::vector<int32_t>{kNoTarget, kNoTarget, kNoTarget, 1, 2, kNoTarget, kNoTarget,
                                                     kNoTarget, 3, kNoTarget, kNoTarget, kNoTarget, kNoTarget, 4, 5});
  const Tokens shared{tensor(std::vector<int32_t>{5, 6, 7, 8, 9, 10, 11, 12, 13}),
                      Sequences::with_shared_start({3, 2, 1, 3})};
  const Tensor fewer = tensor(std::vector<int32_t>{kNoTarget, kNoTarget, kNoTarget, 1, 2, 3, kNoTarget, 4, 5});
  for (const char* family : {"gpt2", "qwen3"}) {
    const Model model = with_random_adapters(small_for_lora(family), 0);
    CHECK(test::distance(loss_and_gradients(model, shared, fewer), loss_and_gradients(model, whole, targets)) < 1e-5);
  }
}

TEST_CASE("a text that was read is not read again, and prompts that start alike are written as if alone") {
  const UsePrecision exact(Precision::f32);
  const Model model = with_random_adapters(small_for_lora("llama"));
  const GenerationOptions greedy{.max_tokens = 4, .sampling = {.temperature = 0}};
  ReadText read;
  GenerationOptions keeping = greedy;
  keeping.read_text = &read;
  const std::vector<int32_t> first{3, 4, 5, 6, 7, 8, 9, 10, 11, 12}, second{3, 4, 5, 6, 7, 8, 9, 10, 11, 20, 21};
  generate(model, first, keeping);

  int64_t tokens_read = 0;
  const ForwardHook count([&](const ForwardStep& step) {
    if (step.op == "lookup" && step.module == "tokens") tokens_read += step.value.shape(0);
    return step.value;
  });
  const std::vector<int32_t> again = generate(model, second, keeping).ids;
  CHECK(tokens_read == 2 + 3);
  const std::vector<Generation> both = generate_each(model, {first, second}, greedy);
  CHECK(tokens_read == 5 + 9 + (1 + 2) + 2 * 3);
  CHECK(both[0].ids == generate(model, first, greedy).ids);
  CHECK(both[1].ids == generate(model, second, greedy).ids);
  CHECK(both[1].ids == again);
}

}  // namespace
}  // namespace heed::nn
