#include <heed/apps/explain/detail/dimensions.h>
#include <heed/apps/explain/examples.h>
#include <heed/apps/explain/texts.h>
#include <heed/autograd/create.h>
#include <heed/autograd/error.h>
#include <heed/autograd/ops.h>
#include <heed/data/text/strings.h>
#include <heed/nn/attention.h>

namespace heed::explain {
namespace {

using Words = std::vector<std::string>;

// Computes a value in a module of this name, which is then what the value is called.
Tensor called(std::string_view name, const std::function<Tensor()>& compute) {
  const InModule scope(name);
  return compute();
}

Subject product_example(DType dtype, const Words&) {
  const Tensor a = variable(scalar(2, dtype)), b = variable(scalar(-3, dtype)), c = variable(scalar(10, dtype));
  const auto loss = [=] {
    const Tensor product = called("product", [&] { return a * b; });
    return called("loss", [&] { return product + c; });
  };
  return {.parameters = {{"a", a}, {"b", b}, {"c", c}}, .loss = loss};
}

Subject reuse_example(DType dtype, const Words&) {
  const Tensor a = variable(scalar(3, dtype)), b = variable(scalar(2, dtype));
  const auto loss = [=] {
    const Tensor total = called("total", [&] { return a + b; });
    return called("loss", [&] { return total * a; });
  };
  return {.parameters = {{"a", a}, {"b", b}}, .loss = loss};
}

Subject neuron_example(DType dtype, const Words&) {
  const Tensor w1 = variable(scalar(0.5, dtype)), w2 = variable(scalar(-0.25, dtype)),
               b = variable(scalar(0.25, dtype));
  const auto loss = [=] {
    const Tensor first = called("first", [&] { return w1 * 2; }), second = called("second", [&] { return w2 * 3; });
    const Tensor total = called("total", [&] { return first + second; });
    const Tensor z = called("z", [&] { return total + b; });
    const Tensor output = called("output", [&] { return tanh(z); });
    const Tensor error = called("error", [&] { return output - 1; });
    return called("loss", [&] { return square(error); });
  };
  return {.parameters = {{"w1", w1}, {"w2", w2}, {"b", b}}, .loss = loss};
}

// The words are a prompt's last, then three that may follow it.
Subject softmax_example(DType dtype, const Words& words) {
  const Tensor logits = variable(tensor({2, 1, -1}, {1, 3}, dtype));
  const auto loss = [=] {
    return called(detail::kLossModule, [&] { return cross_entropy(logits, tensor(std::vector<int32_t>{1})); });
  };
  return {.parameters = {{"logits", logits}},
          .loss = loss,
          .tokens = {words.at(0)},
          .per_token = {"logits"},
          .questions = {{.token = 0, .answer = 1}},
          .class_name = [words](int32_t id) { return words.at(id + 1); }};
}

// The second token should take the third one's value, but its query is most like the first one's key.
Subject attention_example(DType dtype, const Words& words) {
  const Tensor query = variable(tensor({1, 0, 1, 1, 0, 1}, {3, 2}, dtype));
  const Tensor key = variable(tensor({1, 1, 0, 1, 1, -1}, {3, 2}, dtype));
  const Tensor value = variable(tensor({2, 0, 1, 1, 0, 2}, {3, 2}, dtype));
  const auto loss = [=] {
    const Sequences text({3});
    const Tensor mixed = called("attention", [&] { return nn::attention(query, key, value, text, text); });
    const Tensor verb = called("verb", [&] { return lookup(mixed, tensor(std::vector<int32_t>{1})); });
    const Tensor error = called("error", [&] { return verb - tensor({0, 2}, {1, 2}, dtype); });
    return called("distance", [&] { return sum(square(error)); });
  };
  Subject subject{.parameters = {{"query", query}, {"key", key}, {"value", value}}, .loss = loss, .tokens = words};
  subject.per_token = {"query", "key", "value"};
  subject.questions = {{.token = 1}};
  return subject;
}

// A GPT of one layer, whose vocabulary is its one sentence.
Subject layer_example(DType dtype, const Words& words) {
  const nn::Builder::Source in_tenths = [](const std::string& path, const Shape& shape) {
    return shape.size() == 2
               ? cast(cast(normal(shape, RandomKey(kDefaultSeed) / path) * 5, DType::i32), DType::f64) / 10
               : Tensor();
  };
  const int64_t read = std::ssize(words) - 1;
  const nn::Gpt2 gpt({.vocabulary = read + 1,
                      .context = read,
                      .layers = 1,
                      .heads = 2,
                      .width = 4,
                      .hidden = 6,
                      .activation = Activation::relu},
                     nn::Builder(kDefaultSeed, dtype, in_tenths));
  const auto loss = [=] {
    const Tensor logits = gpt(nn::Tokens{arange(read), Sequences({read})});
    return called(detail::kLossModule, [&] { return cross_entropy(logits, slice(arange(read + 1), 0, 1, read + 1)); });
  };
  Subject subject{.kind = SubjectKind::gpt, .parameters = gpt.parameters(), .loss = loss};
  subject.tokens = {words.begin(), words.end() - 1};
  subject.questions.resize(read);
  for (int32_t i = 0; i < read; ++i) subject.questions[i] = {.token = i, .answer = i + 1};
  subject.class_name = subject.token_name = [words](int32_t id) { return words.at(id); };
  return subject;
}

struct BuiltIn {
  std::string_view name;
  Subject (*make)(DType, const Words&);
};
constexpr BuiltIn kBuiltIn[] = {{"product", product_example},     {"reuse", reuse_example},
                                {"neuron", neuron_example},       {"softmax", softmax_example},
                                {"attention", attention_example}, {"layer", layer_example}};

}  // namespace

std::vector<std::string> example_names() { return transformed<std::string>(kBuiltIn, &BuiltIn::name); }

Subject example_subject(std::string_view name, Language language) {
  for (const BuiltIn& example : kBuiltIn) {
    if (example.name != name) continue;
    const Texts texts("step", language);
    const std::string key = fmt::format("example.{}.words", name);
    const Words words = texts.has(key) ? data::split_words<std::string>(texts(key)) : Words();
    Subject subject = example.make(DType::f32, words);
    subject.in_f64 = [make = example.make, words] { return make(DType::f64, words); };
    return subject;
  }
  fail("expected an example ({}), got \"{}\"", data::joined(example_names(), ", "), name);
}

}  // namespace heed::explain
