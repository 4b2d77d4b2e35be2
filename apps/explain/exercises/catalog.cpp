#include <heed/apps/explain/detail/assets.h>
#include <heed/apps/explain/exercises/catalog.h>
#include <heed/autograd/autograd.h>
#include <heed/data/text.h>
#include <heed/nn/attention.h>

namespace heed::exercises {
namespace {

using In = const Tensor&;
using Two = std::array<Tensor, 2>;
constexpr Axis kKeep = Axis::keep;

// Whole numbers from -3 to 3, which a learner can work through by hand.
Tensor small_numbers(const Shape& shape, int64_t seed) {
  return cast(cast(uniform(shape, RandomKey(seed)) * 7, DType::i32), DType::f32) - 3;
}

Tensors small_case(const std::vector<Shape>& shapes) {
  int64_t seed = 0;
  return transformed(shapes, [&](const Shape& shape) { return small_numbers(shape, ++seed); });
}

// The engine's gradients of f(a, b), given that of its result.
Two gradients_by_engine(Tensor (*f)(In, In), In a, In b, In dy) {
  const Two inputs{variable(clone(a)), variable(clone(b))};
  sum(f(inputs[0], inputs[1]) * dy).backward();
  return {inputs[0].grad(), inputs[1].grad()};
}

Exercise product() {
  return {"product",
          "product_backward",
          {"a", "b", "dy"},
          {"da", "db"},
          {{scalar(2), scalar(-3), scalar(5)}, small_case({{4}, {4}, {4}})},
          on_list(+[](In a, In b, In dy) { return gradients_by_engine([](In x, In y) { return x * y; }, a, b, dy); }),
          {{"swapped", on_list(+[](In a, In b, In dy) { return Two{dy * a, dy * b}; })},
           {"no_chain", on_list(+[](In a, In b, In) { return Two{b, a}; })},
           {"as_sum", on_list(+[](In, In, In dy) { return Two{dy, dy}; })}}};
}

Exercise softmax_forward() {
  Exercise exercise{"softmax",
                    "my_softmax",
                    {"x"},
                    {"y"},
                    {{tensor({2, 1, -1, 0, 0, 0, 1, 3, 1}, {3, 3})},
                     small_case({{2, 3, 4}}),
                     {tensor({1000, 999, 0, -1000, -1001, -1002}, {2, 3})}},
                    on_list(+[](In x) { return softmax(x); }),
                    {{"no_exp", on_list(+[](In x) { return x / sum(x, -1, kKeep); })},
                     {"overflow", on_list(+[](In x) { return exp(x) / sum(exp(x), -1, kKeep); })},
                     {"underflow", on_list(+[](In x) { return exp(x - max(x)) / sum(exp(x - max(x)), -1, kKeep); })}}};
  // A wrong total is known whether or not the row's largest was taken away first.
  const auto add_wrong_total = [&](std::string_view name, Tensor (*total)(In)) {
    const auto shares = [total](In x) { return listed(exp(x) / total(exp(x))); };
    exercise.mistakes.push_back({name, [shares](const Tensors& x) { return shares(x[0]); }});
    exercise.mistakes.push_back({name, [shares](const Tensors& x) { return shares(x[0] - max(x[0], -1, kKeep)); }});
  };
  add_wrong_total("whole", [](In p) { return sum(p); });
  add_wrong_total("columns", [](In p) { return sum(p, 0, kKeep); });
  add_wrong_total("no_keep", [](In p) { return sum(p, -1); });
  return exercise;
}

Exercise matrix_product() {
  return {
      "matmul",
      "matmul_backward",
      {"a", "b", "dy"},
      {"da", "db"},
      {{tensor({1, 2, 0, -1}, {2, 2}), tensor({3, 0, 1, 2}, {2, 2}), tensor({1, -1, 2, 0}, {2, 2})},
       small_case({{2, 3, 4}, {2, 4, 5}, {2, 3, 5}})},
      on_list(
          +[](In a, In b, In dy) { return gradients_by_engine([](In x, In y) { return matmul(x, y); }, a, b, dy); }),
      {{"no_transpose", on_list(+[](In a, In b, In dy) { return Two{matmul(dy, b), matmul(a, dy)}; })},
       {"no_transpose", on_list(+[](In a, In b, In dy) { return Two{matmul(dy, b), matmul(dy, a)}; })},
       {"order", on_list(+[](In a, In b, In dy) { return Two{matmul(dy, transpose(b)), matmul(dy, transpose(a))}; })},
       {"order", on_list(+[](In a, In b, In dy) { return Two{matmul(transpose(b), dy), matmul(transpose(a), dy)}; })},
       {"turned", on_list(+[](In a, In b, In dy) { return Two{matmul(dy, transpose(b)), matmul(transpose(dy), a)}; })},
       {"elementwise", on_list(+[](In a, In b, In dy) { return Two{dy * b, dy * a}; })}}};
}

Exercise softmax_gradient() {
  const Tensors deep = small_case({{2, 3, 4}, {2, 3, 4}});
  return {"softmax-gradient",
          "softmax_backward",
          {"y", "dy"},
          {"dx"},
          {{tensor({0.75, 0.25, 0.4, 0.6}, {2, 2}), tensor({4, 1, -1, 2}, {2, 2})}, {softmax(deep[0]), deep[1]}},
          on_list(+[](In y, In dy) {
            return gradients_by_engine([](In x, In zero) { return softmax(x + zero); }, log(y), zeros({}), dy)[0];
          }),
          {{"diagonal", on_list(+[](In y, In dy) { return y * (1 - y) * dy; })},
           {"no_y", on_list(+[](In y, In dy) { return dy - sum(dy * y, -1, kKeep); })},
           {"unweighted", on_list(+[](In y, In dy) { return y * (dy - sum(dy, -1, kKeep)); })},
           {"unweighted", on_list(+[](In y, In dy) { return y * (dy - mean(dy, -1, kKeep)); })},
           {"mean", on_list(+[](In y, In dy) { return y * (dy - mean(dy * y, -1, kKeep)); })},
           {"no_keep", on_list(+[](In y, In dy) { return y * (dy - sum(dy * y, -1)); })},
           {"whole", on_list(+[](In y, In dy) { return y * (dy - sum(dy * y)); })}}};
}

Tensor scores_of(In q, In k) { return matmul(q, transpose(k)) / std::sqrt(q.shape(-1)); }

Exercise attention() {
  Tensors masked = small_case({{2, 2, 3, 4}, {2, 2, 5, 4}, {2, 2, 5, 6}});
  masked.push_back(where(arange(5) < 4, zeros({5}), -INFINITY));
  return {
      "attention",
      "attend",
      {"q", "k", "v", "mask"},
      {"result"},
      {{tensor({1, 0, 1, 1}, {2, 2}), tensor({1, 2, 0, -1}, {2, 2}), tensor({2, 0, 1, 3}, {2, 2}), zeros({2, 2})},
       {tensor({1, 0, 1, 1}, {2, 2}), tensor({1, 2, 0, -1}, {2, 2}), tensor({2, 0, 1, 3}, {2, 2}),
        where(tensor({0, 1, 0, 0}, {2, 2}) > 0, -INFINITY, zeros({2, 2}))},
       masked},
      on_list(+[](In q, In k, In v, In mask) { return nn::scaled_dot_product_attention(q, k, v, equal(mask, 0), {}); }),
      {{"unscaled", on_list(+[](In q, In k, In v, In) { return matmul(softmax(matmul(q, transpose(k))), v); })},
       {"no_root",
        on_list(+[](In q, In k, In v, In) { return matmul(softmax(scores_of(q, k) / std::sqrt(q.shape(-1))), v); })},
       {"no_transpose", on_list(+[](In q, In k, In v, In) { return matmul(softmax(scores_of(q, transpose(k))), v); })},
       {"swapped", on_list(+[](In q, In k, In v, In) { return matmul(softmax(scores_of(k, q)), v); })},
       {"columns", on_list(+[](In q, In k, In v, In) { return matmul(softmax(scores_of(q, k), -2), v); })},
       {"no_softmax", on_list(+[](In q, In k, In v, In) { return matmul(scores_of(q, k), v); })},
       {"elementwise", on_list(+[](In q, In k, In v, In) { return softmax(scores_of(q, k)) * v; })},
       {"unmasked", on_list(+[](In q, In k, In v, In) { return matmul(softmax(scores_of(q, k)), v); })}}};
}

Tensor hiding(In hidden) { return where(hidden, -INFINITY, zeros({})); }

Exercise causal_mask() {
  const auto positions = [](int64_t count) {
    const Tensor all = cast(arange(count), DType::f32);
    return Tensors{unsqueeze(all, 1), unsqueeze(all, 0)};
  };
  return {
      "causal-mask",
      "causal_mask",
      {"query", "key"},
      {"mask"},
      {positions(3), positions(7)},
      on_list(+[](In query, In) {
        const Sequences text({query.size()});
        return hiding(logical_not(reshape(nn::attention_mask(text, text, nn::Mask::causal, 0), {query.size(), -1})));
      }),
      {{"past", on_list(+[](In query, In key) { return hiding(key < query); })},
       {"past", on_list(+[](In query, In key) { return hiding(key <= query); })},
       {"itself", on_list(+[](In query, In key) { return hiding(key >= query); })},
       {"ones", on_list(+[](In query, In key) { return cast(key <= query, DType::f32); })},
       {"ones", on_list(+[](In query, In key) { return cast(key > query, DType::f32); })}}};
}

Tensor centered_in(In x, int64_t axis = -1) { return x - mean(x, axis, kKeep); }
Tensor variance_of(In x, int64_t axis = -1) { return mean(square(centered_in(x, axis)), axis, kKeep) + 1e-5; }

Exercise layer_norm() {
  const Tensor gain = tensor({1, 2, 3}), bias = tensor({0, 1, -1});
  return {
      "layer-norm",
      "my_layer_norm",
      {"x", "gain", "bias"},
      {"y"},
      {{tensor({1, 2, 6, 0, 4, 2, 5, 5, -1}, {3, 3}), gain, bias},
       {small_numbers({2, 4, 3}, 1) + arange(3) * 10, gain, bias},
       {ones({2, 3}), gain, bias}},
      on_list(+[](In x, In g, In b) { return kernel::LayerNorm{x, g, b, 1e-5}.run(); }),
      {{"uncentered", on_list(+[](In x, In g, In b) { return x / sqrt(mean(square(x), -1, kKeep) + 1e-5) * g + b; })},
       {"no_root", on_list(+[](In x, In g, In b) { return centered_in(x) / variance_of(x) * g + b; })},
       {"sum", on_list(+[](In x, In g, In b) { return centered_in(x) / sqrt(variance_of(x) * 3) * g + b; })},
       {"tokens", on_list(+[](In x, In g, In b) { return centered_in(x, 0) / sqrt(variance_of(x, 0)) * g + b; })},
       {"no_gain", on_list(+[](In x, In, In) { return centered_in(x) / sqrt(variance_of(x)); })},
       {"no_epsilon", on_list(+[](In x, In g, In b) {
          return centered_in(x) / sqrt(mean(square(centered_in(x)), -1, kKeep)) * g + b;
        })}}};
}

Exercise gpt() {
  using Parts = const LayerParts&;
  const auto gathered = [](In x, Parts p) { return x + p.attention(p.first_norm(x)); };
  const auto thought = [](In x, Parts p) { return x + p.feed_forward(p.second_norm(x)); };
  return {"gpt",
          "gpt_layer",
          {"x"},
          {"thought"},
          {{tensor({1, 2, -1, 0.5}, {2, 2})}},
          on_list([=](In x, Parts p) { return thought(gathered(x, p), p); }),
          {{"no_residual",
            on_list([](In x, Parts p) { return p.feed_forward(p.second_norm(p.attention(p.first_norm(x)))); })},
           {"no_norm", on_list([](In x, Parts p) { return x + p.attention(x) + p.feed_forward(x + p.attention(x)); })},
           {"post", on_list([](In x, Parts p) {
              const Tensor h = p.first_norm(x + p.attention(x));
              return p.second_norm(h + p.feed_forward(h));
            })},
           {"stale", on_list([=](In x, Parts p) { return gathered(x, p) + thought(x, p) - x; })},
           {"stale", on_list([=](In x, Parts p) { return thought(x, p); })},
           {"skipped", on_list([=](In x, Parts p) { return x + p.feed_forward(p.second_norm(gathered(x, p))); })}}};
}

}  // namespace

Function on_list(const Layer& layer) {
  // No two of these commute, so each order of them gives other numbers.
  const LayerParts parts{[](In x) { return tanh(x); }, [](In x) { return transpose(x) * 2; },
                         [](In x) { return x / 4 - 1; }, [](In x) { return square(x); }};
  return [layer, parts](const Tensors& x) { return listed(layer(x.at(0), parts)); };
}

const std::vector<Exercise>& catalog() {
  static const std::vector<Exercise> kExercises{product(),   softmax_forward(), matrix_product(), softmax_gradient(),
                                                attention(), causal_mask(),     layer_norm(),     gpt()};
  return kExercises;
}

std::string Exercise::blank(explain::Language language) const {
  const explain::Texts texts("exercises", language);
  const std::string task =
      texts(fmt::format("{}.title", name)) + "\n\n" + texts(fmt::format("{}.task", name)) + "\n\n" + texts("how");
  std::string text;
  for (const std::string& line : data::split_lines(task)) text += line.empty() ? "//\n" : "// " + line + '\n';
  return text + std::string(explain::detail::asset("exercises/" + file()));
}

std::vector<const Exercise*> Exercise::needs() const {
  if (this != &catalog().back()) return {this};
  return transformed(std::span(catalog()).subspan(1), [](const Exercise& exercise) { return &exercise; });
}

std::string Exercise::main_program() const {
  std::string solutions;
  for (const Exercise* part : needs())
    solutions += fmt::format("{{\"{}\", heed::exercises::on_list({})}}, ", part->name, part->function);
  return fmt::format("int main(int, char** words) {{ return heed::exercises::check(words[1], {{{}}}, {}); }}\n",
                     solutions, needs().size() > 1 ? function : "{}");
}

}  // namespace heed::exercises
