// The models of `transformers`, as tests/fixtures/make_fixtures.py and make_writers.py ran them.
// With -s, each check prints its error.
#include <heed/nn/nn.h>
#include <heed/optim/optim.h>

#include "support/check.h"

using namespace heed;
using namespace heed::nn;
using namespace heed::test;

namespace {

constexpr double kTolerance = 1e-4;

Model load_fixture() { return load_model(HEED_TESTS_DIR "/fixtures/gpt2"); }

// `transformers` takes the ids as labels, and shifts them itself.
Tensor next_token_loss(const Model& model, const Tensor& ids) {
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

NamedTensors gradients_of(const ModuleBase& model) {
  NamedTensors gradients;
  for (const auto& [name, parameter] : model.parameters()) gradients.push_back({name, parameter.grad()});
  return gradients;
}

// Some gradients are zero but for rounding, so each may also be off by 1e-6 of the length of all together.
void check_equal_gradients(const NamedTensors& gradients, const Fixture& torch) {
  CHECK(std::ssize(gradients) == count_with_prefix(torch, "gradient."));
  double all = 0;
  for (const NamedTensor& ours : gradients) all = std::hypot(all, length(torch["gradient." + ours.name]));
  for (const NamedTensor& ours : gradients) {
    const double error = distance(ours.tensor, torch["gradient." + ours.name], 1e-6 * all / kTolerance);
    CHECK_MESSAGE(error <= kTolerance, ours.name);
  }
}

Tokens stored_tokens(const Fixture& torch, const std::string& ids, const std::string& lengths) {
  const std::vector<int32_t> sizes = torch[lengths].to_vector<int32_t>();
  return {torch[ids], Sequences({sizes.begin(), sizes.end()})};
}

// Of each dropout in a training pass, in order: it scales what it keeps by 1 / (1 - rate).
template <typename Model>
Tensor dropout_rates(const Model& model, const Tokens& text) {
  const UseMode composed(Mode::composed);
  std::vector<float> rates;
  {
    const ForwardHook watch([&](const ForwardStep& step) {
      if (step.op != "dropout") return step.value;
      const Numbers x = numbers(step.inputs[0]), y = numbers(step.value);
      const auto kept = std::find_if(y.begin(), y.end(), [](double value) { return value != 0; }) - y.begin();
      rates.push_back(static_cast<float>(1 - x.at(kept) / y.at(kept)));
      return step.value;
    });
    model.set_training(true);
    model(text);
  }
  return tensor(rates);
}

void check_bert(const std::string& name, HeadKind kind) {
  INFO(name);
  const Fixture torch(name);
  const std::string folder = HEED_TESTS_DIR "/fixtures/" + name;
  CHECK(stored_head(folder) == kind);
  Tokens text = stored_tokens(torch, "ids", "lengths");
  text.segments = torch["segments"];
  in_every_way([&] {
    const Model model = load_model(folder);
    const Tensor loss = model.loss(text, torch["targets"]);
    CHECK(distance(model(text), torch["logits"]) <= kTolerance);
    CHECK(distance(model.embed(text), torch["means"]) <= kTolerance);
    CHECK(distance(model.embed(text, Pooling::first), torch["firsts"]) <= kTolerance);
    CHECK(distance(model.embed(text, Pooling::max), torch["maxima"]) <= kTolerance);
    CHECK(distance(loss, torch["loss"]) <= kTolerance);

    loss.backward();
    check_equal_gradients(to_checkpoint_names(model.config(), gradients_of(model)), torch);
  });

  const ScratchFolder saved;
  save_model(load_model(folder), saved.path());
  const Model again = load_model(saved.path());
  const UsePrecision precision(Precision::f32);
  CHECK(distance(again(text), torch["logits"]) <= kTolerance);
  if (again.config().family == &kModernBert) return;  // it drops where a BERT does
  CHECK(distance(dropout_rates(again, text), torch["dropout_rates"]) <= kTolerance);
}

// `logits_of` takes the model and the fixture's text.
template <typename Logits>
void check_writer(const std::string& name, const Logits& logits_of) {
  INFO(name);
  const Fixture torch(name);
  in_every_way([&] {
    Model model = load_model(HEED_TESTS_DIR "/fixtures/" + name);
    const ScratchFolder saved;
    save_model(model, saved.path());
    model = load_model(saved.path());
    const Tensor logits = logits_of(model, stored_tokens(torch, "ids", "lengths"));
    const Tensor loss = cross_entropy(logits, torch["targets"]);
    CHECK(distance(logits, torch["logits"]) <= kTolerance);
    CHECK(distance(loss, torch["loss"]) <= kTolerance);

    loss.backward();
    check_equal_gradients(to_checkpoint_names(model.config(), gradients_of(model)), torch);
  });
}

}  // namespace

TEST_CASE("GPT-2 equals PyTorch's in logits, loss and every gradient") {
  const Fixture torch("gpt2");
  in_every_way([&] {
    const Model model = load_fixture();
    const Tensor ids = select(torch["batches"], 0, 0), loss = next_token_loss(model, ids);
    CHECK(distance(model(ids), torch["logits"]) <= kTolerance);
    CHECK(distance(loss, select(torch["losses"], 0, 0)) <= kTolerance);

    loss.backward();
    check_equal_gradients(to_checkpoint_names(model.config(), gradients_of(model)), torch);
  });
}

TEST_CASE("GPT-2 equals PyTorch's after 20 steps of AdamW, with clipping and two groups") {
  const Fixture torch("gpt2");
  in_every_way([&] {
    const Model model = load_fixture();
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

TEST_CASE("the masked language models of BERT and its relatives equal PyTorch's in logits, loss and every gradient") {
  for (const char* name : {"bert", "distilbert", "roberta", "modernbert"}) check_bert(name, HeadKind::masked_token);
}

TEST_CASE("the classifiers of BERT and its relatives equal PyTorch's in logits, loss and every gradient") {
  for (const char* name : {"classifier", "distilbert_classifier", "xlm_roberta_classifier", "modernbert_classifier"})
    check_bert(name, HeadKind::classifier);
}

TEST_CASE("the taggers of BERT and its relatives equal PyTorch's in logits, loss and every gradient") {
  for (const char* name : {"tagger", "distilbert_tagger", "roberta_tagger", "modernbert_tagger"})
    check_bert(name, HeadKind::tagger);
}

TEST_CASE("T5 equals PyTorch's in logits, loss and every gradient") {
  const Fixture torch("t5");
  const Tokens source = stored_tokens(torch, "ids", "lengths");
  const Tokens written = stored_tokens(torch, "written", "target_lengths");
  in_every_way([&] {
    const Model model = load_model(HEED_TESTS_DIR "/fixtures/t5");
    const Tensor loss = model.loss(source, written, torch["targets"]);
    CHECK(distance(model(source, written), torch["logits"]) <= kTolerance);
    CHECK(distance(loss, torch["loss"]) <= kTolerance);

    loss.backward();
    check_equal_gradients(to_checkpoint_names(model.config(), gradients_of(model)), torch);
  });
}

TEST_CASE("Flan-T5, BART, Llama and an untied GPT-2 equal PyTorch's, once loaded, saved and loaded again") {
  for (const std::string name : {"flan", "bart"}) {
    check_writer(name, [&](const Model& model, const Tokens& source) {
      return model(source, Tokens{Fixture(name)["written"], source.sequences});
    });
  }
  for (const char* name : {"gpt2_untied", "llama", "qwen3"})
    check_writer(name, [](const Model& model, const Tokens& text) { return model(text); });
}

TEST_CASE("the classifiers of GPT-2, Llama and BART equal PyTorch's in logits, loss and every gradient") {
  const auto classify = [](const auto& model, const Tokens& text) { return model(text); };
  check_writer("gpt2_classifier", classify);
  check_writer("llama_classifier", classify);
  check_writer("bart_classifier", classify);
}

TEST_CASE("T5's buckets equal PyTorch's for the distances -300 to 300") {
  const Fixture torch("t5");
  for (const bool bidirectional : {true, false}) {
    const RelativePositions positions(Builder(), 1, {.bidirectional = bidirectional});
    std::vector<int32_t> buckets;
    for (int64_t apart = -300; apart <= 300; ++apart) buckets.push_back(positions.bucket(apart));
    CHECK(buckets == torch[bidirectional ? "encoder_buckets" : "decoder_buckets"].to_vector<int32_t>());
  }
}
