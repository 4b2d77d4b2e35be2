// Which masks make attention bidirectional, causal or cross, and how does an encoder-decoder use all three?
#include <heed/apps/explain/lessons/toys.h>
#include <heed/apps/explain/lessons/watch.h>

#include <array>

namespace heed::explain::lessons {

namespace {

// A short sentence beside a long one, as random vectors. Gives the short one's weights, and how far padding has moved
// its results, with the mask and without.
std::pair<Figure, std::array<Sample, 2>> pad_a_sentence(uint64_t seed) {
  const Names words = words_of("black cat sleeps"), padded = words_of("black cat sleeps [PAD] [PAD]");
  const Sequences batch({3, 5}), alone({3}), unmasked({5});
  const Tensor x = normal({batch.tokens(), 4}, RandomKey(seed)), own = slice(x, 0, 0, 3),
               filled = concat({own, zeros({2, 4})});
  const Watch watch;
  const auto results = [&](const Tensor& vectors, const Sequences& lines) {
    return slice(nn::attention(vectors, vectors, vectors, lines, lines), 0, 0, 3);
  };
  const Tensor in_batch = results(x, batch), truth = results(own, alone);
  const auto moved = [&](const Tensor& got) { return Sample{max(abs(got - truth)).item()}; };
  return {heat_map("padding", words, padded, slice(select(select(watch.weights()[0], 0, 0), 0, 0), 0, 0, 3)),
          {moved(in_batch), moved(results(filled, unmasked))}};
}

}  // namespace

Result masks_lesson(uint64_t seed) {
  const std::string source = "black cat sees small dog", target = "mèo đen thấy chó nhỏ";
  const Corpus corpus(translate_to_vietnamese, {source_and_target(source, target)});
  constexpr int64_t kCross = 2;  // the attentions run in this order: the encoder's, the decoder's, cross

  std::vector<Figure> figures;
  Figure right{"right", Picture::bars, Unit::share, {"all", "unmasked", "uncrossed"}, {"prompted", "alone"}};
  Figure ways{"ways", Picture::bars, Unit::share, {"stepwise", "joined"}, {"alone"}};
  const auto score = [&](size_t row, const Toy& toy) {
    right.add_row(row, {accuracy(toy, corpus.held_out()), written_accuracy(toy, corpus.held_out())});
  };
  for (const uint64_t run : seeds_from(seed)) {
    const Toy masked = make_encoder_decoder(corpus, {.mask = nn::Mask::causal}, run);
    const Toy unmasked = make_encoder_decoder(corpus, {.mask = nn::Mask::bidirectional}, run);
    for (const Toy* toy : {&masked, &unmasked}) train(*toy, corpus, {.steps = 150, .rate = 1e-2, .batch = 16}, run);
    score(0, masked);
    score(1, unmasked);
    {
      const Watch uncrossed(
          [](int64_t index, const Tensor& weights) { return index % 3 == kCross ? weights * 0 : weights; });
      score(2, masked);
    }

    for (const size_t row : {0, 1}) {
      const Toy toy = row == 1 ? make_stack(corpus, {.layers = 2, .mask = nn::Mask::causal}, run)
                               : make_encoder_decoder(corpus, {}, run);
      train(toy, corpus, {.steps = 150, .rate = 1e-2, .batch = 16, .corrupt = row == 1 ? nullptr : one_word_at_a_time},
            run);
      ways.add(row, 0, written_accuracy(toy, corpus.held_out()));
    }

    if (!figures.empty()) continue;
    const Watch watch;
    masked.logits(corpus.shown().ids);
    const auto weights = [&](int64_t index) { return mean(select(watch.weights()[index], 0, 0), 0); };
    const Names read = words_of(source), written = words_of("start " + target.substr(0, target.rfind(' ')));
    figures = {heat_map("encoder", read, read, weights(0)), heat_map("decoder", written, written, weights(1)),
               heat_map("cross", written, read, weights(kCross))};
  }
  const auto [padding, moved] = pad_a_sentence(seed);
  figures.insert(figures.end(), {padding, right, ways});
  return {figures,
          {claim_greater("padding", Unit::magnitude, moved[1], moved[0], 0.01),
           claim_greater("cross", Unit::share, right.cells[0][1], right.cells[2][1], 0.05),
           claim_greater("causal", Unit::share, right.cells[0][1], right.cells[1][1], 0.02),
           aside(claim_greater("cheats", Unit::share, right.cells[1][0], right.cells[1][1], 0.02)),
           aside(claim_greater("needs_mask", Unit::share, {0.9}, ways.cells[0][0], 0)),
           aside(claim_greater("needs_cross", Unit::share, {0.9}, ways.cells[1][0], 0))}};
}

}  // namespace heed::explain::lessons
