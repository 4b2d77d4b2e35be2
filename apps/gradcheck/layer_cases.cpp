// The small cases of the fused kernels, and the large cases, which are the same ones at other sizes.
#include <heed/apps/gradcheck/cases.h>
#include <heed/autograd/fused.h>
#include <heed/autograd/print.h>
#include <heed/nn/nn.h>

#include <array>

namespace heed::gradcheck {
namespace {

using In = CaseInputs&;
using nn::Mask;

// In the order of the enum.
constexpr std::array kActivations = {"none", "relu", "gelu", "gelu_tanh", "silu", "tanh"};

Case linear(const Shape& x, int64_t out, Activation activation = Activation::none, bool bias = true) {
  const nn::LinearOptions options{.bias = bias, .activation = activation};
  return {fmt::format("Linear: {} to {}, activation {}{}", to_string(x), out,
                      kActivations[static_cast<int>(activation)], bias ? "" : ", no bias"),
          [=](In in) { return in.layer<nn::Linear>(x.back(), out, options)(in("x", x)); }};
}

// The mean is far from 0, where a variance taken in one pass loses its digits.
Case layer_norm(const Shape& x) {
  // Two numbers can have next to no variance, and dividing by the usual sqrt(epsilon) would magnify rounding.
  const double epsilon = x.back() == 2 ? 1 : 1e-5;
  return {"LayerNorm: " + to_string(x),
          [=](In in) { return in.layer<nn::LayerNorm>(x.back(), epsilon)(in("x", x) + 10); }};
}

Case rms_norm(const Shape& x) {
  return {"RMS norm: " + to_string(x),
          [=](In in) { return in.layer<nn::LayerNorm>(x.back(), 1e-6, nn::NormKind::rms)(in("x", x) + 1); }};
}

Case tied_loss(const Shape& rows, int64_t width, int64_t vocabulary) {
  return {fmt::format("Embedding loss: {} rows of {}, vocabulary {}", to_string(rows), width, vocabulary), [=](In in) {
            Shape x = rows;
            x.push_back(width);
            return 3 * in.layer<nn::Embedding>(vocabulary, width).loss(in("x", x), in.targets(rows, vocabulary));
          }};
}

Case biased_loss(int64_t rows, int64_t width, int64_t vocabulary) {
  return {fmt::format("ProjectedLoss: {} rows of {}, vocabulary {}, bias", rows, width, vocabulary), [=](In in) {
            const Tensor x = in("x", {rows, width}), weight = in.weight("weight", {vocabulary, width});
            const Tensor bias = in("bias", {vocabulary}), targets = in.targets({rows}, vocabulary);
            return fused(kernel::ProjectedLoss{x, weight, bias, targets},
                         [&] { return cross_entropy(matmul(x, transpose(weight)) + bias, targets); });
          }};
}

Case rotary(const Shape& lengths, int64_t heads, int64_t head_size, int64_t earlier = 0) {
  return {fmt::format("rotary: {} after {}, {} heads of {}", to_string(lengths), earlier, heads, head_size),
          [=](In in) {
            const Sequences sequences(lengths);
            const nn::Angles angles(earlier + sequences.longest(), head_size, nn::kRotaryBase, in.dtype());
            const Tensor x = in("x", {sequences.tokens(), heads * head_size});
            std::vector<int32_t> places = sequences.positions();
            for (int32_t& place : places) place += static_cast<int32_t>(earlier);
            return in.layer<nn::RotaryPositions>(angles)(x, places);
          }};
}

struct AttentionCase {
  Shape queries, keys = queries;  // the length of each sequence
  int64_t heads = 2, head_size = 3;
  std::optional<double> scale = {};
  double dropout = 0;
  bool bias = false;
  bool narrow = false;  // the inputs come in bf16, as a model's do under that precision
  int64_t key_heads = heads, window = 0;
};

// Adds the case twice: bidirectional, and causal.
void add_attention(Cases& cases, const AttentionCase& c) {
  for (const Mask mask : {Mask::bidirectional, Mask::causal}) {
    const std::string name =
        fmt::format("attention: {} on {}, {} heads of {}{}{}{}{}{}{}{}", to_string(c.queries), to_string(c.keys),
                    c.heads, c.head_size, mask == Mask::causal ? ", causal" : "", c.scale ? ", scale" : "",
                    c.dropout > 0 ? ", dropout" : "", c.bias ? ", bias" : "", c.narrow ? ", from bf16" : "",
                    c.key_heads < c.heads ? fmt::format(", {} of keys", c.key_heads) : "",
                    c.window > 0 ? fmt::format(", window {}", c.window) : "");
    cases.push_back({name, [=](In in) {
                       const Sequences queries(c.queries), keys(c.keys);
                       const Tensor bias = c.bias ? in("bias", {c.heads, queries.longest(), keys.longest()}) : Tensor();
                       const auto input = [&](const char* role, const Sequences& rows, int64_t heads) {
                         const Tensor x = in(role, {rows.tokens(), heads * c.head_size});
                         return c.narrow ? cast(x, DType::bf16) : x;
                       };
                       return nn::attention(input("query", queries, c.heads), input("key", keys, c.key_heads),
                                            input("value", keys, c.key_heads), queries, keys,
                                            {c.heads, mask, c.scale, c.dropout, bias, c.key_heads, c.window});
                     }});
  }
}

Case product(int64_t m, int64_t k, int64_t n, bool transpose_a, bool transpose_b) {
  return {fmt::format("matmul: [{}, {}]{} x [{}, {}]{}", m, k, transpose_a ? " by columns" : "", k, n,
                      transpose_b ? " by columns" : ""),
          [=](In in) {
            return matmul(transpose_a ? transpose(in("a", {k, m})) : in("a", {m, k}),
                          transpose_b ? transpose(in("b", {n, k})) : in("b", {k, n}));
          }};
}

const nn::BlockConfig kBlock{.width = 4, .heads = 2, .hidden = 5, .dropout = 0.2};

// clang-format off
Cases single_layers() {
  return {
    linear({4}, 3), linear({2, 3, 4}, 2), linear({0, 4}, 3),
    {"Linear: a transposed view", [](In in) { return in.layer<nn::Linear>(4, 3)(transpose(in("x", {4, 5}))); }},
    {"Linear: a sliced view", [](In in) { return in.layer<nn::Linear>(4, 3)(slice(in("x", {3, 7}), 1, 2, 6)); }},
    {"Linear: its output summed", [](In in) { return sum(in.layer<nn::Linear>(4, 3)(in("x", {5, 4}))); }},
    {"Linear: a constant input", [](In in) { return in.layer<nn::Linear>(4, 3)(ones({2, 4}, in.dtype())); }},
    {"Linear: used twice, beside a residual", [](In in) {
       const auto& layer = in.layer<nn::Linear>(4, 4);
       return in("x", {3, 4}) + layer(layer(in("x", {3, 4})));
     }},

    layer_norm({3, 7}), layer_norm({2, 3, 4}), layer_norm({5}), layer_norm({3, 1}), layer_norm({0, 4}),
    rms_norm({3, 7}), rms_norm({2, 3, 4}), rms_norm({0, 4}),
    {"LayerNorm: a view", [](In in) { return in.layer<nn::LayerNorm>(4)(transpose(in("x", {4, 3}))); }},
    {"LayerNorm: a large epsilon", [](In in) { return in.layer<nn::LayerNorm>(4, 0.5)(in("x", {3, 4})); }},
    {"LayerNorm: used twice, beside a residual", [](In in) {
       const auto& norm = in.layer<nn::LayerNorm>(4);
       return in("x", {3, 4}) + norm(norm(in("x", {3, 4})));
     }},
    {"LayerNorm: no bias", [](In in) {
       const Tensor x = in("x", {3, 4}), weight = in("weight", {4});
       return fused(kernel::LayerNorm{x, weight}, [&] {
         return (x - mean(x, -1, Axis::keep)) / sqrt(variance(x, -1, Axis::keep) + 1e-5) * weight;
       });
     }},

    tied_loss({5}, 4, 7), tied_loss({2, 3}, 4, 7), tied_loss({0}, 4, 7), biased_loss(5, 4, 7),
    {"Embedding loss: no target at all",
     [](In in) { return in.layer<nn::Embedding>(7, 4).loss(in("x", {3, 4}), full({3}, kNoTarget, DType::i32)); }},
    {"Embedding loss: a view",
     [](In in) { return in.layer<nn::Embedding>(7, 4).loss(transpose(in("x", {4, 3})), in.ids({3}, 7)); }},
    {"Embedding: read both ways", [](In in) {
       const auto& table = in.layer<nn::Embedding>(7, 4);
       return table.logits(table(in.ids({2, 3}, 7)));
     }},

    rotary({3, 0, 2}, 2, 4), rotary({1, 1}, 3, 2, 5), rotary({4}, 1, 6), rotary({}, 2, 4, 1),
    {"rotary: a view", [](In in) {
       const nn::Angles angles(3, 4, 100, in.dtype());
       return transpose(in.layer<nn::RotaryPositions>(angles)(transpose(in("x", {8, 3})), Sequences({3}).positions()));
     }},

    {"attention: one input thrice", [](In in) {
       const Tensor x = in("x", {5, 4});
       return nn::attention(x, x, x, Sequences({3, 2}), Sequences({3, 2}), {.heads = 2});
     }},
    {"attention: thirds of one tensor", [](In in) {
       const std::vector<Tensor> thirds = split(in("x", {5, 12}), 3, 1);
       return nn::attention(thirds[0], thirds[1], thirds[2], Sequences({5}), Sequences({5}), {.heads = 2});
     }},
    {"attention: transposed views, a broadcast bias", [](In in) {
       const Tensor x = transpose(in("x", {4, 3})), bias = broadcast_to(in("bias", {3, 3}), {2, 3, 3});
       return transpose(nn::attention(x, x, x, Sequences({3}), Sequences({3}), {.heads = 2, .bias = bias}));
     }},
    {"MultiHeadAttention",
     [](In in) { return in.layer<nn::MultiHeadAttention>(kBlock)(in("x", {2, 3, 4}), Mask::causal); }},
    {"MultiHeadAttention: cross", [](In in) {
       const auto& attention = in.layer<nn::MultiHeadAttention>(kBlock);
       return attention(in("x", {5, 4}), Sequences({3, 2}), in("memory", {5, 4}), Sequences({1, 4}));
     }},
    {"FeedForward", [](In in) { return in.layer<nn::FeedForward>(kBlock)(in("x", {3, 4})); }},
    {"FeedForward: gated", [](In in) {
       return in.layer<nn::FeedForward>(nn::BlockConfig{.width = 4, .hidden = 5, .gated = true})(in("x", {3, 4}));
     }},
    {"MultiHeadAttention: heads of their own size", [](In in) {
       const nn::BlockConfig config{.width = 4, .heads = 3, .head_size = 2, .score_scale = 0.4};
       return in.layer<nn::MultiHeadAttention>(config)(in("x", {2, 3, 4}), Mask::causal);
     }},
    {"MultiHeadAttention: grouped keys in a window", [](In in) {
       const nn::BlockConfig config{.width = 8, .heads = 4, .key_heads = 2, .window = 2};
       return in.layer<nn::MultiHeadAttention>(config)(in("x", {2, 4, 8}), Mask::causal);
     }},
    {"TransformerLayer", [](In in) {
       return in.layer<nn::TransformerLayer>(kBlock)(in("x", {5, 4}), Sequences({2, 3}), Mask::bidirectional);
     }},
  };
}

Cases large_singles() {
  return {
    {"matmul: batches", [](In in) { return matmul(in("a", {3, 5, 33, 17}), transpose(in("b", {5, 49, 17}))); }},
    {"matmul: sliced views",
     [](In in) { return matmul(slice(in("a", {67, 140}), 1, 3, 134), slice(in("b", {131, 90}), 1, 5, 58)); }},
    {"arithmetic", [](In in) { return (in("a", {331, 257}) + in("b", {257})) * in("c", {331, 1}) - in("a", {}); }},
    {"divide: a transposed view", [](In in) { return in("a", {331, 257}) / transpose(in.positive("b", {257, 331})); }},
    {"clone: a transposed view", [](In in) { return clone(transpose(in("x", {132, 200}))); }},
    {"dropout", [](In in) { return dropout(in("x", {7, 47, 259}), 0.1); }},
    {"sum", [](In in) { return sum(in.positive("x", {200'003})); }},
    {"sum: columns", [](In in) { return sum(in("x", {1031, 131}), 0); }},
    {"variance: rows", [](In in) { return variance(in("x", {131, 1031}), 1); }},
    {"max: rows", [](In in) { return max(in("x", {131, 1031}), 1); }},
    {"sum_of_squares", [](In in) { return sum_of_squares(in("x", {200'003})); }},
    {"softmax", [](In in) { return softmax(5 * in("x", {131, 1031})); }},
    {"log_softmax", [](In in) { return log_softmax(5 * in("x", {131, 1031})); }},
    {"cross_entropy", [](In in) { return cross_entropy(5 * in("x", {131, 1031}), in.targets({131}, 1031)); }},
    {"lookup", [](In in) { return lookup(in("table", {67, 131}), in.ids({1031}, 67)); }},
    {"Linear: used twice, beside a residual", [](In in) {
       const auto& layer = in.layer<nn::Linear>(269, 269);
       return in("x", {53, 269}) + layer(layer(in("x", {53, 269})));
     }},
    {"attention: scores far apart", [](In in) {
       const Sequences sequences({150});
       return nn::attention(5 * in("query", {150, 16}), 5 * in("key", {150, 16}), in("value", {150, 16}), sequences,
                            sequences);
     }},

    linear({389, 131}, 263), linear({1031, 33}, 65, Activation::gelu_tanh), linear({29, 1031}, 67, Activation::silu),
    linear({31, 67}, 1543, Activation::gelu_tanh), linear({3, 3079}, 35), linear({23, 771}, 101),
    layer_norm({1031, 129}), layer_norm({67, 1031}), rms_norm({1031, 129}),
    rotary({257, 1, 130}, 4, 32), rotary({67, 31}, 3, 64, 9), rotary({33}, 5, 2), rotary({19, 40}, 2, 86), rotary({1}, 6, 16, 99),
    tied_loss({1543}, 9, 2053), tied_loss({773}, 131, 65), tied_loss({1}, 33, 5003), biased_loss(409, 5, 8209),
  };
}
// clang-format on

}  // namespace

Cases layer_cases() {
  Cases cases;
  for (size_t activation = 0; activation < kActivations.size(); ++activation) {
    for (const bool bias : {true, false}) cases.push_back(linear({3, 5}, 4, static_cast<Activation>(activation), bias));
  }
  add_attention(cases, {.queries = {3, 3}});
  add_attention(cases, {.queries = {4, 1, 0, 2}});
  add_attention(cases, {.queries = {2, 1}, .keys = {4, 3}});
  add_attention(cases, {.queries = {4, 3}, .keys = {2, 1}});
  add_attention(cases, {.queries = {2, 2, 0}, .keys = {0, 3, 2}});
  add_attention(cases, {.queries = {2}, .keys = {0}});
  add_attention(cases, {.queries = {}});
  add_attention(cases, {.queries = {3}, .heads = 1, .scale = 1.5});
  add_attention(cases, {.queries = {4, 2}, .dropout = 0.3});
  add_attention(cases, {.queries = {4, 2}, .bias = true});
  add_attention(cases, {.queries = {2, 3}, .keys = {4, 2}, .scale = 1, .dropout = 0.3, .bias = true});
  add_attention(cases,
                {.queries = {4, 0, 2}, .heads = 4, .head_size = 2, .dropout = 0.3, .bias = true, .key_heads = 2});
  add_attention(cases, {.queries = {5, 1}, .window = 2});
  add_attention(cases, {.queries = {1, 6}, .keys = {5, 2}, .bias = true, .key_heads = 1, .window = 3});
  for (const Case& single : single_layers()) cases.push_back(single);
  for (const Case& model : model_cases()) cases.push_back(model);
  return cases;
}

Cases large_cases() {
  Cases cases = large_singles();
  cases.push_back(large_model_case());

  // Each size comes once as the rows, the inner size and the columns, and backward swaps their roles again.
  constexpr std::array kEdges = {1, 2, 3, 4, 5, 6, 7, 8, 9, 13, 15, 16, 17, 31, 32, 33, 47, 48, 49, 63, 64, 65, 97};
  for (size_t i = 0; i < kEdges.size(); ++i) {
    const int64_t a = kEdges[i], b = kEdges[(i + 7) % kEdges.size()], c = kEdges[(i + 15) % kEdges.size()];
    cases.push_back(product(a, b, c, i % 2 == 1, i % 4 >= 2));
    cases.push_back(linear({a, c}, b, static_cast<Activation>(i % kActivations.size()), i % 5 != 0));
    cases.push_back(layer_norm({b, a}));
    cases.push_back(tied_loss({a}, c, b));
  }
  for (int64_t rows = 1; rows <= 5; ++rows) {  // as in generation
    cases.push_back(linear({rows, 263}, 131, Activation::gelu_tanh));
    cases.push_back(product(rows, 131, 263, false, false));
  }
  for (int layout = 0; layout < 4; ++layout) {
    const bool transpose_a = layout % 2 == 1, transpose_b = layout >= 2;
    cases.push_back(product(19, std::array{257, 513, 1025, 769}[layout], 53, transpose_a, transpose_b));
    cases.push_back(product(std::array{307, 101, 211, 67}[layout], 67, 293, transpose_a, transpose_b));
  }
  cases.push_back(product(277, 263, 311, false, false));
  cases.push_back(linear({1102, 70}, 37, Activation::none));  // the weight's gradient is summed in two halves
  cases.push_back(linear({1024, 40}, 19, Activation::relu));  // and in i16, where a half is whole blocks

  for (size_t activation = 1; activation < kActivations.size(); ++activation) {
    cases.push_back({kActivations[activation],
                     [=](In in) { return activate(4 * in("x", {70'001}), static_cast<Activation>(activation)); }});
  }

  for (const bool narrow : {false, true}) {
    const auto add = [&](AttentionCase c) {
      c.narrow = narrow;
      add_attention(cases, c);
    };
    for (const int64_t head_size : {1, 5, 32, 64, 80}) add({.queries = {1, 17, 65, 33}, .head_size = head_size});
    add({.queries = {200, 129}, .head_size = 32, .dropout = 0.1});
    add({.queries = {64, 64, 64}, .heads = 4, .head_size = 16});
    add({.queries = {1}, .keys = {200}, .heads = 3, .head_size = 64, .dropout = 0.1, .bias = true});
    add({.queries = {131, 7, 5}, .keys = {47, 150, 0}, .head_size = 24, .dropout = 0.2, .bias = true});
    add({.queries = {63, 70, 15, 49, 70}, .heads = 3, .head_size = 8, .scale = 1, .bias = true});
    add({.queries = {1, 70, 33}, .heads = 6, .head_size = 16, .dropout = 0.1, .key_heads = 2});
    add({.queries = {211, 40}, .head_size = 8, .dropout = 0.1, .bias = true, .key_heads = 1, .window = 37});
    add({.queries = {1, 70, 150}, .keys = {90, 150, 20}, .head_size = 8, .window = 19});
  }
  return cases;
}

}  // namespace heed::gradcheck
