// The GPT-2 of `transformers`, as tests/fixtures/make_fixtures.py ran it. With -s, each check prints its error.
#include <heed/nn/nn.h>
#include <heed/optim/optim.h>

#include "support/check.h"

using namespace heed;
using namespace heed::nn;
using namespace heed::test;

namespace {

constexpr double kTolerance = 1e-4;

Gpt2 load_model() { return load_gpt2(HEED_TESTS_DIR "/fixtures/gpt2"); }

// `transformers` takes the ids as labels, and shifts them itself.
Tensor next_token_loss(const Gpt2& model, const Tensor& ids) {
  const Tensor last = full({ids.shape(0), 1}, kNoTarget, DType::i32);
  return model.loss(ids, concat({slice(ids, 1, 1, ids.shape(1)), last}, 1));
}

int64_t count_with_prefix(const Fixture& torch, const std::string& prefix) {
  const auto matches = [&](const NamedTensor& tensor) { return tensor.name.starts_with(prefix); };
  return std::count_if(torch.tensors().begin(), torch.tensors().end(), matches);
}

// The keys' bias has a gradient that is only rounding, which Adam scales up to steps of full size.
Tensor without_key_bias(const std::string& name, const Tensor& tensor) {
  if (!name.ends_with("c_attn.bias")) return tensor;
  const std::vector<Tensor> thirds = split(tensor, 3);
  return concat({thirds[0], thirds[2]});
}

}  // namespace

TEST_CASE("GPT-2 equals PyTorch's in logits, loss and every gradient") {
  const Fixture torch("gpt2");
  in_every_way([&] {
    const Gpt2 model = load_model();
    const Tensor ids = select(torch["batches"], 0, 0), loss = next_token_loss(model, ids);
    CHECK(distance(model(ids), torch["logits"]) <= kTolerance);
    CHECK(distance(loss, select(torch["losses"], 0, 0)) <= kTolerance);

    loss.backward();
    NamedTensors gradients;
    for (const auto& [name, parameter] : model.parameters()) gradients.push_back({name, parameter.grad()});
    gradients = to_checkpoint_names(model.config(), gradients);
    CHECK(std::ssize(gradients) == count_with_prefix(torch, "gradient."));
    for (const NamedTensor& ours : gradients) {
      CHECK_MESSAGE(distance(ours.tensor, torch["gradient." + ours.name]) <= kTolerance, ours.name);
    }
  });
}

TEST_CASE("GPT-2 equals PyTorch's after 20 steps of AdamW, with clipping and two groups") {
  const Fixture torch("gpt2");
  in_every_way([&] {
    const Gpt2 model = load_model();
    optim::AdamW optimizer(optim::decay_matrices(model.parameters(), 0.1), {.rate = 0.005, .beta2 = 0.95});
    for (int64_t step = 0; step < 20; ++step) {
      optimizer.zero_grad();
      const Tensor loss = next_token_loss(model, select(torch["batches"], 0, step));
      loss.backward();
      const double norm = optim::gradient_norm(model.parameters());
      optimizer.step(optim::clip_scale(norm, 1.5));
      CHECK(distance(loss, select(torch["losses"], 0, step)) <= kTolerance);
      CHECK(distance(scalar(norm), select(torch["norms"], 0, step)) <= kTolerance);
    }

    const NamedTensors weights = to_checkpoint_names(model.config(), model.parameters());
    CHECK(std::ssize(weights) == count_with_prefix(torch, "trained."));
    for (const NamedTensor& weight : weights) {
      const Tensor ours = without_key_bias(weight.name, weight.tensor);
      const Tensor theirs = without_key_bias(weight.name, torch["trained." + weight.name]);
      CHECK_MESSAGE(distance(ours, theirs) <= kTolerance, weight.name);
    }
  });
}
