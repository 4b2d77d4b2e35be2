// Why three projections for query, key and value, and not the embedding itself?
#include <heed/apps/explain/lessons/toys.h>
#include <heed/apps/explain/lessons/watch.h>

namespace heed::explain::lessons {
namespace {

enum class Projections { none, shared, three };

// A Transformer layer with one head, whose query, key and value are the vector itself, one projection of it, or three.
Layer projecting_layer(const nn::Builder& at, Projections kind) {
  const nn::BlockConfig block = toy_block(1);
  const auto projection = [&](std::string_view name) {
    return nn::Linear(at / name, block.width, block.width, {.init_std = block.init_std});
  };
  return [kind, query = projection("query"), key = projection("key"), value = projection("value"),
          output = projection("output"), attend = nn::Residual(at / "attend", block),
          transform = nn::Residual(at / "transform", block),
          feed_forward = nn::FeedForward(at / "feed_forward", block)](const Tensor& x, const Sequences& lines) {
    const Tensor heard = attend(x, [&](const Tensor& h) {
      const Tensor q = kind == Projections::none ? h : query(h);
      const bool own = kind == Projections::three;
      return output(nn::attention(q, own ? key(h) : q, own ? value(h) : q, lines, lines));
    });
    return transform(heard, [&](const Tensor& h) { return feed_forward(h); });
  };
}

}  // namespace

Result projections_lesson(uint64_t seed) {
  const Corpus corpus(name_the_word_before, {std::string(kAnimalList)});
  const Names rows{"none", "shared", "three"}, words = words_of(kAnimalList);
  std::vector<Figure> figures;
  // A guess is any word but the blank and the word itself.
  Figure right{"right", Picture::bars,     Unit::share,
               rows,    {"short", "long"}, 1 / static_cast<double>(corpus.vocabulary() - 2)};
  std::vector<Sample> on_itself(rows.size());
  for (const uint64_t run : seeds_from(seed)) {
    for (size_t row = 0; row < rows.size(); ++row) {
      const auto make_layer = [&](const nn::Builder& at) {
        return projecting_layer(at, static_cast<Projections>(row));
      };
      const Toy toy = make_stack(corpus, {.make_layer = make_layer}, run),
                patient = make_stack(corpus, {.make_layer = make_layer}, run);
      train(patient, corpus, {.steps = 1500, .rate = 1e-2, .batch = 16}, run);
      right.add(row, 1, accuracy(patient, corpus.held_out()));
      train(toy, corpus, {.steps = 300, .rate = 1e-2, .batch = 16}, run);
      const Watch watch;
      right.add(row, 0, accuracy(toy, corpus.held_out()));
      const Tensor weights = watch.weights()[0];
      on_itself[row].push_back(mean(sum(weights * only_itself(0, weights), -1)).item());
      toy.logits(corpus.shown().ids);
      if (figures.size() == row)
        figures.push_back(heat_map(rows[row], words, words, reshape(watch.weights()[1], {corpus.length(), -1})));
    }
  }
  figures.push_back(right);
  return {figures,
          {claim_greater("itself", Unit::share, on_itself[0], on_itself[2], 0.05),
           claim_greater("sooner", Unit::share, right.cells[2][0], right.cells[0][0], 0.02),
           aside(claim_greater("separate", Unit::share, right.cells[2][0], right.cells[1][0], 0.02)),
           aside(claim_greater("never", Unit::share, {0.5}, right.cells[0][1], 0))}};
}

}  // namespace heed::explain::lessons
