#include <heed/apps/explain/trace.h>
#include <heed/autograd/autograd.h>

#include <doctest/doctest.h>

#include <cmath>

using namespace heed;
using explain::Dimension;
using explain::Trace;

namespace {

data::Tokenizer letters_for(data::TokenizerFamily family) {
  return data::Tokenizer::train("abcdef", {.method = data::TokenizerMethod::characters, .family = family});
}

// Four tokens, four heads and a head size of four: no size tells one axis from another.
std::vector<explain::Subject> subjects_of_each_kind() {
  const auto gpt = letters_for(data::TokenizerFamily::gpt), bert = letters_for(data::TokenizerFamily::bert),
             t5 = letters_for(data::TokenizerFamily::t5);
  const nn::BertConfig encoder{.vocabulary = bert.size(), .layers = 1, .heads = 4, .width = 16, .labels = {"x", "y"}};
  return {
      explain::subject_of(nn::Gpt2({.vocabulary = gpt.size(), .layers = 1, .heads = 4, .width = 16}), gpt, {"abcd"}),
      explain::subject_of(nn::BertMaskedLm(encoder), bert, {"a[MASK]", "c"}),
      explain::subject_of(nn::BertClassifier(encoder), bert, {"ab", "y"}),
      explain::subject_of(nn::BertTagger(encoder), bert, {"ab"}),
      explain::subject_of(nn::T5({.vocabulary = t5.size(), .layers = 1, .heads = 4, .width = 16}), t5, {"abc", "def"})};
}

int64_t only_operation(const Trace& trace, std::string_view module, std::string_view op) {
  const std::vector<int64_t> found = trace.find(module, op);
  REQUIRE(found.size() == 1);
  return found[0];
}

}  // namespace

TEST_CASE("a trace holds the gradient that a value has after each step") {
  const Tensor a = variable(scalar(3));
  Trace trace({.parameters = {{"a", a}}, .loss = [&] {
                 const Tensor b = a * a;
                 return b * 5 + b;
               }});
  const int64_t b = trace.find("", "multiply")[0];
  CHECK(trace.loss() == 54);
  CHECK_FALSE(trace[b].gradient);
  REQUIRE(trace.advance());
  CHECK(trace[b].gradient.item() == 1);
  REQUIRE(trace.advance());
  CHECK(trace[b].gradient.item() == 6);
  REQUIRE(trace.advance());
  CHECK(trace[0].gradient.item() == 36);
  CHECK(trace[b].passed[0].item() == 18);
  CHECK_FALSE(trace.advance());
}

TEST_CASE("a trace's gradients equal finite differences, for parameters and operations alike") {
  for (const explain::Subject& subject : subjects_of_each_kind()) {
    Trace trace(subject);
    trace.finish();
    CHECK(trace.steps() == trace.planned_steps());
    for (int64_t place = 0; place < std::ssize(trace.values()); place += 3) {
      const explain::Value& value = trace[place];
      if (!value.gradient) continue;
      const std::vector<int64_t> first(value.value.rank(), 0);
      CAPTURE(value.module + " " + value.name);
      const double size = std::sqrt(sum_of_squares(value.gradient).item());
      CHECK(std::abs(trace.finite_difference(place, first, 1e-7) - value.gradient.at(first)) <= 1e-3 * size + 1e-6);
    }
  }
}

TEST_CASE("a trace knows which axes count tokens, even where all sizes are equal") {
  using enum Dimension;
  const std::vector<explain::Subject> subjects = subjects_of_each_kind();
  const Trace gpt(subjects[0]), t5(subjects[4]);
  const std::vector<int64_t> products = gpt.find("layers.0.attention", "matmul");
  CHECK(gpt[products.at(0)].dimensions == std::vector{batch, heads, tokens, tokens});
  CHECK(gpt[products.at(1)].dimensions == std::vector{batch, heads, tokens, plain});
  CHECK(gpt[only_operation(gpt, "layers.0.attention.output", "add")].dimensions == std::vector{tokens, plain});
  CHECK(gpt[only_operation(gpt, "tokens", "matmul")].dimensions == std::vector{tokens, classes});
  CHECK(gpt.label(tokens, 2) == "c");

  CHECK(t5[only_operation(t5, "decoder.layers.0.cross_attention", "softmax")].dimensions ==
        std::vector{batch, heads, written, tokens});
  CHECK(t5[only_operation(t5, "decoder.distances", "clone")].dimensions == std::vector{heads, written, written});
  CHECK(t5.label(written, 1) == "d");
  for (const explain::Subject& subject : subjects) {
    const Trace trace(subject);
    CHECK(trace[only_operation(trace, "loss", "log_softmax")].dimensions == std::vector{questions, classes});
    CHECK(trace[only_operation(trace, "loss", "pick")].dimensions == std::vector{questions});
  }
}

TEST_CASE("a text or a target that gives no loss is refused with the cause") {
  const auto bert = letters_for(data::TokenizerFamily::bert);
  const nn::BertConfig config{.vocabulary = bert.size(), .context = 8, .layers = 1, .width = 16, .labels = {"x", "y"}};
  const nn::BertMaskedLm masked(config);
  using doctest::Contains;
  CHECK_THROWS_WITH(explain::subject_of(masked, bert, {"abc", "a"}), Contains("put [MASK] in place"));
  CHECK_THROWS_WITH(explain::subject_of(masked, bert, {"a[MASK]", "bc"}), Contains("the target has 2 tokens"));
  CHECK_THROWS_WITH(explain::subject_of(masked, bert, {"abcdefabc[MASK]"}), Contains("reads at most 8"));
  CHECK_THROWS_WITH(explain::subject_of(nn::BertClassifier(config), bert, {"a", "z"}), Contains("it has \"x\", \"y\""));
}
