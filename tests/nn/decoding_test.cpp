#include <heed/autograd/error.h>
#include <heed/autograd/ops.h>
#include <heed/nn/generation/decoding.h>

#include "support/check.h"

#include <algorithm>

namespace heed::nn {
namespace {

using Ids = std::vector<int32_t>;

constexpr int64_t kVocabulary = 23;
constexpr int64_t kContext = 8;
constexpr Sampling kGreedy{.temperature = 0};

// Its weights are large, so that every token in the window bears on the next.
Gpt2 lively_model(int32_t end_token = -1, double dropout = 0) {
  const auto weights = [](const std::string& path, const Shape& shape) { return normal(shape, RandomKey(3) / path); };
  return Gpt2({.vocabulary = kVocabulary,
               .context = kContext,
               .layers = 2,
               .heads = 2,
               .width = 16,
               .dropout = dropout,
               .end_token = end_token},
              Builder(kDefaultSeed, DType::f32, weights));
}

// The textbook way, with no cache: run the model on the last `seen` tokens and take the last row.
std::vector<float> logits_after(const Gpt2& model, const Ids& text, int64_t seen) {
  const std::vector<float> logits = model(tensor(Ids(text.end() - seen, text.end()))).to_vector();
  return {logits.end() - kVocabulary, logits.end()};
}

// Step i must have chosen its token from the last seen[i] tokens.
void check_windows(Ids text, const std::vector<int64_t>& seen) {
  const UsePrecision precision(Precision::f32);
  const Gpt2 model = lively_model();
  for (const Sampling& sampling : {kGreedy, Sampling{.temperature = 2}}) {
    const GenerationOptions options{.max_tokens = std::ssize(seen), .sampling = sampling};
    Ids expected;
    for (const int64_t count : seen) {
      expected.push_back(sample_token(logits_after(model, text, count), sampling, options.key / expected.size()));
      text.push_back(expected.back());
    }
    text.resize(text.size() - seen.size());
    const Generation generation = generate(model, text, options);
    CHECK(generation.ids == expected);
    CHECK(generation.stop_reason == StopReason::max_tokens);
  }
}

TEST_CASE("generate: the cache gives what reading the whole text again gives") {
  check_windows({4, 9}, {2, 3, 4, 5, 6, 7, 8});
}

TEST_CASE("generate: a module of a program's own writes as the model within it does") {
  struct Own : Module<Own> {
    Own() : Module(Builder()) {}
    Tensor forward(const Tokens& texts) const { return within(texts); }
    Model within = lively_model();
  };
  const UsePrecision exact(Precision::f32);
  const Own own;
  const Ids prompt{1, 2};
  for (const int64_t beams : {1, 3}) {
    const GenerationOptions options{.max_tokens = 5, .beams = beams, .no_repeat_ngram = 2};
    CHECK(generate(own, prompt, options).ids == generate(own.within, prompt, options).ids);
  }
  test::check_error([&] { generate(own, prompt, {.banned_tokens = {999}}); }, {"999"});
}

TEST_CASE("generate: a full window slides back to its last three quarters") {
  check_windows({4, 9, 1, 7, 2, 20}, {6, 7, 8, 6, 7, 8, 6, 7, 8, 6, 7, 8, 6, 7, 8, 6, 7, 8});
}

TEST_CASE("generate: of a long prompt, the model sees a whole context") {
  check_windows({4, 9, 1, 7, 2, 20, 11, 3, 15, 6, 8}, {8, 6, 7, 8, 6});
}

TEST_CASE(
    "generate_each: prompts of any lengths, which slide and end at different times, get the texts they get alone") {
  const UsePrecision precision(Precision::f32);
  const Gpt2 model = lively_model(/*end_token=*/3);
  std::vector<Ids> prompts;
  std::vector<RandomKey> keys;
  for (const int64_t length : {5, 1, 11, 2, 8, 3, 3, 7, 4, 6}) {
    keys.push_back(RandomKey(9) / keys.size());
    Ids& prompt = prompts.emplace_back(length);
    for (int64_t i = 0; i < length; ++i)
      prompt[i] = static_cast<int32_t>((keys.back() / "prompt" / i).below(kVocabulary));
  }
  for (const int64_t max_length : {int64_t{25}, INT64_MAX}) {
    for (const int64_t beams : {1, 3}) {
      GenerationOptions options{
          .max_tokens = 20, .sampling = {.temperature = 4}, .beams = beams, .max_length = max_length};
      const std::vector<Generation> together = generate_each(model, prompts, options, keys);
      options.same_as_alone = true;
      const std::vector<Generation> in_small_batches = generate_each(model, prompts, options, keys);
      options.same_as_alone = false;
      for (size_t i = 0; i < prompts.size(); ++i) {
        options.key = keys[i];
        CHECK(together[i].ids == generate(model, prompts[i], options).ids);
        CHECK(together[i].ids == in_small_batches[i].ids);
      }
      const auto ended = [](const Generation& text) { return text.stop_reason == StopReason::end_token; };
      if (beams == 1) CHECK(std::any_of(together.begin(), together.end(), ended));
      if (beams == 1) CHECK_FALSE(std::all_of(together.begin(), together.end(), ended));
    }
  }
}

TEST_CASE("generate_each: same_as_alone keeps the texts in bf16 too, where rounding is enough to change them") {
  const UsePrecision precision(Precision::bf16);
  const auto weights = [](const std::string& path, const Shape& shape) {
    return normal(shape, RandomKey(3) / path) * (shape.size() == 2 ? 0.1 : 1.0);
  };
  const Gpt2 model({.vocabulary = 2000, .context = 24, .layers = 2, .heads = 4, .width = 256},
                   Builder(kDefaultSeed, DType::f32, weights));
  std::vector<Ids> prompts(20);
  for (int32_t i = 0; i < std::ssize(prompts); ++i) prompts[i] = Ids(1 + i % 12, i);
  const GenerationOptions options{.max_tokens = 30, .same_as_alone = true};
  const std::vector<Generation> together = generate_each(model, prompts, options);
  for (size_t i = 0; i < prompts.size(); ++i) CHECK(together[i].ids == generate(model, prompts[i], options).ids);
}

TEST_CASE("generate: a context of one token slides too") {
  const Gpt2 model({.vocabulary = kVocabulary, .context = 1, .layers = 1, .heads = 1, .width = 8});
  CHECK(generate(model, Ids{1, 2}, {.max_tokens = 5}).ids.size() == 5);
}

TEST_CASE("generate: the end token stops it, and is neither returned nor streamed") {
  const GenerationOptions options{.max_tokens = 30, .sampling = {.temperature = 10}};
  const Ids endless = generate(lively_model(), Ids{5}, options).ids;
  const int32_t end_token = endless.back();
  const Ids expected(endless.begin(), std::find(endless.begin(), endless.end(), end_token));
  REQUIRE_FALSE(expected.empty());

  Ids streamed;
  const Generation generation =
      generate(lively_model(end_token), Ids{5}, options, [&](int32_t id) { streamed.push_back(id); });
  CHECK(generation.stop_reason == StopReason::end_token);
  CHECK(generation.ids == expected);
  CHECK(streamed == expected);
}

TEST_CASE("generate: an empty prompt starts from the end token, and needs one") {
  const GenerationOptions options{.max_tokens = 6, .sampling = kGreedy, .banned_tokens = {7}};
  CHECK(generate(lively_model(7), {}, options).ids == generate(lively_model(), Ids{7}, options).ids);
  CHECK_THROWS_AS(generate(lively_model(), {}), Error);
}

TEST_CASE("generate: a banned token is never chosen") {
  const Gpt2 model = lively_model();
  const int32_t favourite = generate(model, Ids{5}, {.max_tokens = 1, .sampling = kGreedy}).ids.at(0);
  for (const double temperature : {0.0, 100.0}) {
    const Ids ids = generate(model, Ids{5}, {.sampling = {temperature}, .banned_tokens = {favourite}}).ids;
    CHECK(std::count(ids.begin(), ids.end(), favourite) == 0);
  }
  CHECK_THROWS_AS(generate(model, Ids{5}, {.banned_tokens = {kVocabulary}}), Error);
}

TEST_CASE("generate: the key decides the text") {
  const auto text = [](uint64_t seed) {
    return generate(lively_model(), Ids{5}, {.max_tokens = 30, .sampling = {10}, .key = RandomKey(seed)}).ids;
  };
  CHECK(text(1) == text(1));
  CHECK(text(1) != text(2));
}

TEST_CASE("generate: dropout is off meanwhile, and on again after") {
  const Gpt2 model = lively_model(-1, 0.5);
  CHECK(generate(model, Ids{5}, {.max_tokens = 30}).ids == generate(lively_model(), Ids{5}, {.max_tokens = 30}).ids);
  CHECK(model.training());
}

}  // namespace
}  // namespace heed::nn
