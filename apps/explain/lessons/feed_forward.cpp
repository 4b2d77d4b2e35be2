// What does the feed-forward layer do, and why can it not see its neighbours?
#include <heed/apps/explain/lessons/toys.h>
#include <heed/apps/explain/lessons/watch.h>

namespace heed::explain::lessons {
namespace {

// The label is an exclusive or of two words: no sum of a vote from each word gives it.
std::string draw_negation(Dice& dice) {
  const bool negated = dice.below(2) == 1, praise = dice.below(2) == 1;
  return dice.fill(std::string("[CLS]>") + (negated == praise ? "negative" : "positive") +
                   " {the|this|that|my|our} {film|food|book|song|room|trip|game|show} " +
                   (negated ? "{isn't|wasn't} " : "{is|was} ") +
                   (praise ? "{good|great|nice|fine}" : "{bad|awful|poor|dull}"));
}

// Queries that start at zero and are never trained make attention a plain average, the same in every model.
nn::BlockConfig even_block() {
  nn::BlockConfig block = toy_block(1);
  block.query_init_std = 0;
  return block;
}

Layer attention_alone(const nn::Builder& at, const nn::BlockConfig& block) {
  return [attend = nn::Residual(at / "attend", block), attention = nn::MultiHeadAttention(at / "attention", block)](
             const Tensor& x, const Sequences& lines) {
    return attend(x, [&](const Tensor& h) { return attention(h, lines, nn::Mask::bidirectional); });
  };
}

Layer feed_forward_alone(const nn::Builder& at) {
  return [transform = nn::Residual(at / "transform", even_block()),
          feed_forward = nn::FeedForward(at / "feed_forward", even_block())](const Tensor& x, const Sequences&) {
    return transform(x, [&](const Tensor& h) { return feed_forward(h); });
  };
}

// [outputs, inputs]: each input's share of the gradient of each output.
Tensor influence(const std::function<Tensor(const Tensor&)>& block, int64_t words, RandomKey key) {
  std::vector<Tensor> rows(words);
  for (int64_t word = 0; word < words; ++word) {
    const Tensor x = variable(normal({words, even_block().width}, key));
    sum_of_squares(select(block(x), 0, word)).backward();
    rows[word] = shares_of(length_of(x.grad()));
  }
  return stack(rows);
}

Sample share_of_neighbours(const Tensor& influences) {
  return {mean(sum(influences * (1 - only_itself(0, influences)), -1)).item()};
}

}  // namespace

Result feed_forward_lesson(uint64_t seed) {
  const Names words = words_of("the film isn't good");
  const nn::FeedForward feed_forward(nn::Builder(seed), even_block());
  const nn::MultiHeadAttention attention(nn::Builder(seed), toy_block(1));
  const Tensor alone = influence([&](const Tensor& x) { return feed_forward(x); }, std::ssize(words), RandomKey(seed));
  const Tensor mixed = influence([&](const Tensor& x) { return attention(x, nn::Mask::bidirectional); },
                                 std::ssize(words), RandomKey(seed));

  const Corpus corpus(draw_negation);
  std::vector<Design> designs(4, {.block = even_block()});
  designs[1].make_layer = [](const nn::Builder& at) { return attention_alone(at, even_block()); };
  designs[2].block.activation = Activation::none;
  designs[3].make_layer = feed_forward_alone;
  Figure right{"right",      Picture::bars,
               Unit::share,  {"both", "average_alone", "linear", "feed_forward_alone"},
               {"accuracy"}, 0.5};
  Figure learned{"learned", Picture::bars, Unit::share, {"one_head", "two_heads"}, {"accuracy"}, 0.5};
  for (const uint64_t run : seeds_from(seed)) {
    for (size_t row = 0; row < designs.size(); ++row) {
      Toy toy = make_stack(corpus, designs[row], run);
      std::erase_if(toy.parameters, [](const NamedTensor& p) { return p.name.find("query") != std::string::npos; });
      train(toy, corpus, {.steps = 300}, run);
      right.add(row, 0, accuracy(toy, corpus.held_out()));
    }
    for (const int64_t heads : {1, 2}) {
      const Toy toy = make_stack(
          corpus, {.make_layer = [&](const nn::Builder& at) { return attention_alone(at, toy_block(heads)); }}, run);
      train(toy, corpus, {.steps = 600}, run);
      learned.add(heads - 1, 0, accuracy(toy, corpus.held_out()));
    }
  }
  return {{heat_map("mixed", words, words, mixed), heat_map("alone", words, words, alone), right, learned},
          {claim_same("blind", Unit::share, share_of_neighbours(alone), {0}, 0),
           claim_greater("gathers", Unit::share, right.cells[0][0], right.cells[3][0], 0.05),
           claim_greater("combines", Unit::share, right.cells[0][0], right.cells[1][0], 0.05),
           aside(claim_greater("bends", Unit::share, right.cells[0][0], right.cells[2][0], 0.05)),
           aside(claim_greater("only", Unit::share, {0.8}, learned.cells[1][0], 0))}};
}

}  // namespace heed::explain::lessons
