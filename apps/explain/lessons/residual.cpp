// Residual first or norm first?
#include <heed/apps/explain/lessons/toys.h>
#include <heed/apps/explain/lessons/watch.h>
#include <heed/optim/clipping.h>

namespace heed::explain::lessons {
namespace {

constexpr int64_t kDepth = 8;

nn::BlockConfig narrow_block() {
  nn::BlockConfig block = toy_block(1, 16);
  block.query_init_std = block.init_std;
  return block;
}

// Each word is to name the animal in the sentence. That is easy, so a model that fails does so by its depth alone.
std::string name_the_animal(Dice& dice) {
  const std::string animal = dice.distinct(kAnimalList, 1)[0];
  const std::string sentence = dice.fill("{we|they} {saw|fed|drew} {a|the|our} " + animal + " {today|there|again}");
  std::string asked;
  for (const std::string& word : words_of(sentence))
    asked.append(asked.empty() ? "" : " ").append(word).append(">").append(animal);
  return asked;
}

// A post-norm layer without the "x +". Its parameters have the same names, and so the same first values.
Layer without_residual(const nn::Builder& at) {
  const nn::BlockConfig block = narrow_block();
  return [attention = nn::MultiHeadAttention(at / "attention", block),
          first = nn::LayerNorm(at / "attend" / "norm", block.width),
          feed_forward = nn::FeedForward(at / "feed_forward", block),
          second = nn::LayerNorm(at / "transform" / "norm", block.width)](const Tensor& x, const Sequences& lines) {
    return second(feed_forward(first(attention(x, lines, nn::Mask::bidirectional))));
  };
}

// Before any training, for each layer: the gradient of its weights, and how alike it leaves the words of a sentence.
void measure_start(const Toy& toy, const Lines& lines, size_t row, Figure& gradient, Figure& alike) {
  const Watch watch;
  loss_of(toy, lines).backward();
  const NoGrad no_grad;
  const std::vector<Tensor>& vectors = watch.vectors();
  for (int64_t layer = 0; layer < kDepth; ++layer) {
    NamedTensors weights = toy.parameters;
    std::erase_if(weights,
                  [&](const NamedTensor& w) { return !w.name.starts_with("layers." + std::to_string(layer) + "."); });
    gradient.add(row, layer, optim::gradient_norm(weights));
    const Tensor x = reshape(vectors[layer + 1], {lines.ids.shape(0), lines.ids.shape(1), -1});
    const Tensor directions = x / unsqueeze(length_of(x), -1);
    alike.add(row, layer, mean(sum(select(directions, 1, 0) * select(directions, 1, -1), -1)).item());
  }
}

}  // namespace

Result residual_lesson(uint64_t seed) {
  const Corpus corpus(name_the_animal);
  const Lines lines{slice(corpus.held_out().ids, 0, 0, 64), slice(corpus.held_out().answers, 0, 0, 64)};
  std::vector<Design> designs(3, {.block = narrow_block(), .layers = kDepth});
  designs[0].final_norm = true;
  designs[1].block.norm = nn::Norm::post;
  designs[2].make_layer = without_residual;

  const Names rows{"pre", "post", "none"};
  const Training training{.steps = 150, .rate = 1e-2, .warmup = 0, .batch = 16};
  const Training gentle{.steps = 400, .rate = 1e-3, .warmup = 80, .batch = training.batch};
  Figure gradient{"gradient", Picture::lines, Unit::magnitude, rows, numbered(1, kDepth)};
  Figure alike{"alike", Picture::lines, Unit::plain, rows, numbered(1, kDepth)},
      loss = loss_figure(rows, training), slowly = loss_figure({"pre", "post", "none", "shallow"}, gentle);
  slowly.key = "slowly";
  const Figure orders{"orders", Picture::flows, Unit::plain, {"transformer", "bert", "gpt2", "t5"}};
  for (const uint64_t run : seeds_from(seed)) {
    for (size_t row = 0; row < designs.size(); ++row) {
      const Toy toy = make_stack(corpus, designs[row], run);
      measure_start(toy, lines, row, gradient, alike);
      add_losses(loss, row, train(toy, corpus, training, run));
    }
    for (size_t row = 0; row < slowly.rows.size(); ++row) {
      Design design = designs[std::min<size_t>(row, 2)];
      if (row == 3) design.layers = 2;
      add_losses(slowly, row, train(make_stack(corpus, design, run), corpus, gentle, run));
    }
  }
  return {{orders, gradient, alike, loss, slowly},
          {claim_greater("learns", Unit::plain, slowly.cells[2].back(), slowly.cells[0].back(), 0.05),
           claim_greater("order", Unit::plain, loss.cells[1].back(), loss.cells[0].back(), 0.05),
           claim_greater("merges", Unit::plain, alike.cells[2].back(), alike.cells[0].back(), 0.02),
           aside(claim_greater("gentle", Unit::plain, loss.cells[1].back(), slowly.cells[1].back(), 0.05)),
           aside(claim_greater("depth", Unit::plain, slowly.cells[2].back(), slowly.cells[3].back(), 0.05)),
           aside(claim_greater("fades", Unit::magnitude, gradient.cells[0].front(), gradient.cells[2].front(), 0))}};
}

}  // namespace heed::explain::lessons
