// Does [CLS] use the whole sentence when a classifier is fine-tuned?
#include <heed/apps/explain/lessons/toys.h>
#include <heed/apps/explain/lessons/watch.h>

namespace heed::explain::lessons {
namespace {

const std::string kReview = "[CLS] we came on monday and the food was great";
const std::string kVerdicts = "great good nice tasty bad awful poor bland";  // four of each label

// One word decides the label, and it may come early, in the middle or last.
std::string draw_review(Dice& dice) {
  const int64_t verdict = dice.below(8);
  const std::string opinion = "the {food|soup|rice|tea|fish|cake|bread|coffee} was " + words_of(kVerdicts)[verdict];
  const std::string day = "on {monday|tuesday|friday|saturday|sunday}", visit = "{we|they} {came|ate|paid}";
  return dice.fill(std::string("[CLS]>") + (verdict < 4 ? "positive {" : "negative {") + visit + " " + day + " and " +
                   opinion + "|" + opinion + " and " + visit + " " + day + "|" + day + " " + opinion + " and " + visit +
                   "}");
}

Lines hide_words(const Lines& lines, RandomKey key) {
  const Tensor hidden = logical_and(uniform(lines.ids.shape(), key) < 0.15, arange(lines.ids.shape(1)) > 0);
  return {where(hidden, Corpus::kBlank, lines.ids), where(hidden, lines.ids, kNoTarget)};
}

// [depth, lines, words]: each token's share of the gradient of the loss, at the input and after each layer.
Tensor gradient_shares(const Toy& toy, const Lines& lines, const Watch::Edit& edit = {}) {
  const Watch watch(edit);
  const Tensor loss = loss_of(toy, lines);
  const Tensor sizes = length_of(cast(stack(gradients_of(loss, watch.vectors())), DType::f64));
  return shares_of(reshape(sizes, {-1, lines.ids.shape(0), lines.ids.shape(1)}));
}

}  // namespace

Result cls_lesson(uint64_t seed) {
  const Corpus corpus(draw_review, {"[CLS]>positive" + kReview.substr(kReview.find(' '))});
  const Lines& held_out = corpus.held_out();
  Tensor decides = equal(held_out.ids, -1);
  for (const std::string& word : words_of(kVerdicts))
    decides = logical_or(decides, equal(held_out.ids, corpus.id(word)));
  const auto of_words = [&](const Tensor& shares) { return slice(select(shares, 0, 0), 1, 1, corpus.length()); };
  const auto on_verdict = [&](const Tensor& shares) {
    return mean(sum(where(slice(decides, 1, 1, corpus.length()), shares_of(of_words(shares)), 0), -1)).item();
  };

  // The control: the same sentences, labelled by whether they say "we" or "they".
  const auto who_came = [&](const Lines& lines, RandomKey) -> Lines {
    const Tensor says_we = max(equal(lines.ids, corpus.id("we")), -1, Axis::keep);
    const Tensor labels = cast(where(says_we, full({1}, corpus.id("we"), DType::i32), corpus.id("they")), DType::i32);
    return {lines.ids, where(equal(lines.answers, kNoTarget), lines.answers, labels)};
  };

  Figure depth{"depth", Picture::heat, Unit::share, {"layer2", "layer1", "input"}, words_of(kReview)};
  Figure focus{"focus",     Picture::bars,
               Unit::share, {"before", "after", "other"},
               {"share"},   1 / static_cast<double>(corpus.length() - 1)};
  Figure hidden{"hidden", Picture::bars, Unit::share, {"nothing", "others", "verdict"}, {"accuracy"}, 0.5};
  Sample reached, reached_if_deaf;
  for (const uint64_t run : seeds_from(seed)) {
    const Toy toy = make_stack(corpus, {.block = toy_block(4), .layers = 2}, run);
    train(toy, corpus, {.steps = 80, .corrupt = hide_words}, run);
    focus.add(0, 0, on_verdict(gradient_shares(toy, held_out)));
    const Toy control = make_stack(corpus, {.block = toy_block(4), .layers = 2}, run);
    for (const auto& [name, weight] : control.parameters) weight.assign(find_tensor(toy.parameters, name).detach());
    train(control, corpus, {.steps = 150, .corrupt = who_came}, run);
    focus.add(2, 0, on_verdict(gradient_shares(control, who_came(held_out, RandomKey(run)))));
    train(toy, corpus, {.steps = 150}, run);
    const Tensor shares = gradient_shares(toy, held_out);
    focus.add(1, 0, on_verdict(shares));
    reached.push_back(mean(cast(of_words(shares) > 0, DType::f32)).item());
    reached_if_deaf.push_back(mean(cast(of_words(gradient_shares(toy, held_out, only_itself)) > 0, DType::f32)).item());

    const Tensor shown = gradient_shares(toy, corpus.shown());
    for (int64_t row = 0; row < shown.shape(0); ++row)
      depth.add_row(row, select(shown, 0, -1 - row).to_vector<double>());
    const Tensor others = logical_and(logical_not(decides), arange(corpus.length()) > 0);
    const Tensor drawn = argmax(where(others, uniform(others.shape(), RandomKey(run)), -1), -1, Axis::keep);
    hidden.add(0, 0, accuracy(toy, held_out));
    hidden.add(
        1, 0,
        accuracy(toy, {where(equal(arange(corpus.length()), drawn), Corpus::kBlank, held_out.ids), held_out.answers}));
    hidden.add(2, 0, accuracy(toy, {where(decides, Corpus::kBlank, held_out.ids), held_out.answers}));
  }
  return {{depth, focus, hidden},
          {claim_greater("reaches", Unit::share, reached, reached_if_deaf, 0.99),
           claim_greater("focuses", Unit::share, focus.cells[1][0], focus.cells[0][0], 0.02),
           claim_greater("task", Unit::share, focus.cells[1][0], focus.cells[2][0], 0.02),
           claim_greater("needs", Unit::share, hidden.cells[1][0], hidden.cells[2][0], 0.05)}};
}

}  // namespace heed::explain::lessons
