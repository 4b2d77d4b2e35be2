#include <heed/nn/nn.h>

#include "support/check.h"

using namespace heed;
using namespace heed::nn;
using namespace heed::test;

TEST_CASE("attention gives what PyTorch gives") {
  const Fixture torch("attention");
  const auto attend = [&](const AttentionOptions& options) {
    return attention(torch["query"], torch["key"], torch["value"], Sequences({3}), Sequences({5}), options);
  };
  in_every_way([&] {
    CHECK(distance(attend({.heads = 2}), torch["plain"]) < 2e-6);
    CHECK(distance(attend({.heads = 2, .mask = Mask::causal}), torch["causal"]) < 2e-6);
    CHECK(distance(attend({.heads = 2, .scale = 0.7, .bias = torch["bias"]}), torch["scale_and_bias"]) < 2e-6);
  });
}

TEST_CASE("the mask hides padding and the future") {
  const Tensor mask = attention_mask(Sequences({2, 2}), Sequences({3, 2}), Mask::causal);
  CHECK(mask.shape() == Shape{2, 1, 2, 3});
  CHECK(numbers(mask) == Numbers{1, 1, 0, 1, 1, 1, /* second sequence */ 1, 0, 0, 1, 1, 0});
  CHECK(numbers(attention_mask(Sequences({1, 1}), Sequences({1, 2}), Mask::bidirectional)) == Numbers{1, 0, 1, 1});
}

TEST_CASE("a query that may see no key gets zeros and no gradient, and leaves the others untouched") {
  in_every_way([] {
    const Tensor query = variable(normal({5, 4})), key = variable(normal({3, 4})), value = normal({3, 4});
    const Tensor seeing = variable(clone(slice(query.detach(), 0, 2, 5))), same_key = variable(clone(key.detach()));
    const Sequences three({3});
    const AttentionOptions options{.heads = 2, .mask = Mask::causal};
    const Tensor expected = concat({zeros({2, 4}), attention(seeing, same_key, value, three, three, options)});
    sum(expected).backward();

    // The first two queries are in a sequence with no keys, or they come before the first key.
    for (const Tensor& y : {attention(query, key, value, Sequences({2, 3}), Sequences({0, 3}), options),
                            attention(query, key, value, Sequences({5}), three, options)}) {
      query.zero_grad();
      key.zero_grad();
      sum(y).backward();
      CHECK(length(slice(y, 0, 0, 2)) == 0);
      CHECK(length(slice(query.grad(), 0, 0, 2)) == 0);
      CHECK(distance(y, expected) < 1e-6);
      CHECK(distance(slice(query.grad(), 0, 2, 5), seeing.grad()) < 1e-5);
      CHECK(distance(key.grad(), same_key.grad()) < 1e-5);
    }
  });
}

TEST_CASE("a bias of -infinity hides a key, or all of them") {
  in_every_way([] {
    const Tensor x = variable(tensor({1, 2, 3, 4}, {2, 2}));
    const Tensor bias = tensor({-INFINITY, 0, -INFINITY, -INFINITY}, {1, 2, 2});
    const Tensor y = attention(x, x, x, Sequences({2}), Sequences({2}), {.bias = bias});
    CHECK(numbers(y) == Numbers{3, 4, 0, 0});
    sum(y).backward();
    CHECK(distance(x.grad(), tensor({0, 0, 1, 1}, {2, 2})) < 1e-6);
  });
}

TEST_CASE("attention drops its weights at the rate, each head on its own") {
  in_every_way([] {
    // Equal scores, and values that copy each head's weights to the output.
    const Tensor identity = cast(equal(unsqueeze(arange(64), 1), arange(64)), DType::f32), flat = zeros({64, 128});
    const Sequences sequence({64});
    const Tensor weights =
        attention(flat, flat, concat({identity, identity}, 1), sequence, sequence, {.heads = 2, .dropout = 0.25});
    const Tensor kept = cast(weights > 0, DType::f32);
    CHECK(std::abs(mean(kept).item() - 0.75) < 0.025);
    CHECK(distance(weights, kept / 64 / 0.75) < 1e-6);
    const std::vector<Tensor> heads = split(kept, 2, 1);
    CHECK(std::abs(mean(heads[0] * heads[1]).item() - 0.75 * 0.75) < 0.04);
  });
}

TEST_CASE("[batch, time, width] is the same as packed rows, dropout included") {
  in_every_way([] {
    const BlockConfig config{.width = 8, .heads = 2, .dropout = 0.3, .init_std = 0.3};
    const Tensor x = normal({3, 5, 8});
    const auto check_layer = [&](const auto& layer) {
      const auto from_start = [&](const auto&... args) {
        set_random_state({});
        return layer(args..., Mask::causal);
      };
      const Tensor batch = from_start(x);
      CHECK(distance(batch, reshape(from_start(reshape(x, {15, 8}), Sequences::uniform(3, 5)), {3, 5, 8})) < 1e-6);
      CHECK(distance(from_start(select(x, 0, 0)), select(batch, 0, 0)) < 1e-6);
    };
    check_layer(MultiHeadAttention(Builder(), config));
    check_layer(TransformerLayer(Builder(), config));
  });
}

TEST_CASE("without a mask a token sees later ones, and their order does not matter") {
  in_every_way([] {
    const TransformerLayer layer(Builder(), {.width = 8, .heads = 2, .init_std = 0.3});
    const Tensor x = normal({4, 8}), order = tensor({2, 0, 3, 1}, {4}, DType::i32);
    const Tensor y = layer(x, Mask::bidirectional);
    CHECK(distance(layer(lookup(x, order), Mask::bidirectional), lookup(y, order)) < 1e-5);
    CHECK(distance(layer(slice(x, 0, 0, 3), Mask::bidirectional), slice(y, 0, 0, 3)) > 1e-2);
  });
}

TEST_CASE("cross-attention on its own input is self-attention") {
  in_every_way([] {
    const MultiHeadAttention layer(Builder(), {.width = 8, .heads = 2, .init_std = 0.3});
    const Tensor x = normal({5, 8});
    const Sequences sequences({3, 2});
    const Tensor y = layer(x, sequences, Mask::bidirectional);
    CHECK(distance(layer(x, sequences, x, sequences), y) < 1e-6);
    CHECK(distance(layer(slice(x, 0, 2, 4), Sequences({1, 1}), x, sequences), slice(y, 0, 2, 4)) < 1e-5);
  });
}

TEST_CASE("a cache keeps its rows as it grows") {
  const Tensor keys = normal({300, 4}), values = normal({300, 4});
  KeyValueCache cache;
  for (int64_t end = 3; end <= 300; end += 3)
    cache.append(slice(keys, 0, end - 3, end), slice(values, 0, end - 3, end));
  CHECK(cache.length() == 300);
  CHECK(distance(cache.keys(), keys) == 0);
  CHECK(distance(cache.values(), values) == 0);
}

TEST_CASE("a cache serves sequences of unequal length, as they grow, branch, end and restart") {
  in_every_way([] {
    const NoGrad no_grad;
    const MultiHeadAttention layer(Builder(), {.width = 8, .heads = 2, .init_std = 0.3, .angles = Angles(32, 4)});
    KeyValueCache cache;
    std::vector<Tensor> texts(3, zeros({0, 8}));
    const auto add = [&](const std::vector<int64_t>& lengths) {
      const Sequences added(lengths);
      const Tensor x = normal({added.tokens(), 8}), y = layer(x, added, Mask::causal, &cache);
      for (int64_t i = 0; i < added.count(); ++i) {
        texts[i] = concat({texts[i], slice(x, 0, added.start(i), added.start(i + 1))});
        const Tensor whole = layer(texts[i], Mask::causal);
        CHECK(distance(slice(y, 0, added.start(i), added.start(i + 1)), slice(whole, 0, -lengths[i], whole.shape(0))) <
              1e-5);
      }
    };
    const auto keep = [&](const std::vector<int32_t>& kept) {
      cache.keep(kept);
      const std::vector<Tensor> before = std::exchange(texts, {});
      for (const int32_t i : kept) texts.push_back(before[i]);
    };
    add({9, 1, 3});
    add({1, 1, 1});
    add({1, 4, 1});
    keep({1, 2});
    add({1, 1});
    keep({1, 0, 0});
    add({1, 1, 2});
    cache.restart(1);
    texts[1] = zeros({0, 8});
    add({1, 5, 1});
    check_error([&] { add({1, 1}); }, {"3 sequences", "2"});
  });
}

TEST_CASE("a cache is refused where it would cut the gradient of the keys and values") {
  const MultiHeadAttention layer(Builder(), {.width = 8, .heads = 2});
  const Tensor x = normal({3, 8});
  const Sequences three({3});
  KeyValueCache cache;
  check_error([&] { layer(x, three, Mask::causal, &cache); }, {"gradient", "NoGrad"});
  check_error([&] { layer(x, three, x, three, &cache); }, {"gradient", "NoGrad"});
  const NoGrad no_grad;
  CHECK(distance(layer(x, three, Mask::causal, &cache), layer(x, three, Mask::causal)) < 1e-6);
}

TEST_CASE("a finite mask over all of a query's keys shares the gradient out among them") {
  in_every_way([] {
    for (const double mask : {-1e4, -1e9, double{std::numeric_limits<float>::lowest()}}) {
      const Tensor query = zeros({1, 4}), key = normal({20, 4}), value = variable(normal({20, 4}));
      const Tensor y = attention(query, key, value, Sequences({1}), Sequences({20}), {.bias = full({1, 1, 20}, mask)});
      sum(y).backward();
      CHECK(distance(y, mean(value, 0, Axis::keep)) < 1e-5);
      CHECK(distance(value.grad(), full({20, 4}, 1.0 / 20)) < 1e-5);
    }
  });
}

TEST_CASE("a width that the heads do not divide is refused") {
  check_error([] { MultiHeadAttention(Builder(), {.width = 10, .heads = 4}); }, {"10", "4", "heads"});
  check_error([] { MultiHeadAttention(Builder(), {.width = 10, .heads = 0}); }, {"heads"});
  in_every_way([] {
    const Tensor x = ones({2, 10});
    check_error([&] { attention(x, x, x, Sequences({2}), Sequences({2}), {.heads = 4}); }, {"10"});
  });
}
