// What do several heads buy?
#include <heed/apps/explain/lessons/toys.h>
#include <heed/apps/explain/lessons/watch.h>
#include <heed/autograd/error.h>

#include <algorithm>
#include <numeric>

namespace heed::explain::lessons {
namespace {

const std::string kCatSentence = "The cat sat on the mat because it was tired";
constexpr int64_t kPlaceOfIt = 7, kToyHeads = 4;

// Any noun can stand in either position, so that the answer cannot be guessed from the nouns alone.
std::string draw_it(Dice& dice) {
  const Names nouns = dice.distinct("cat mat dog box doll bear", 2);
  return dice.fill("The " + nouns[0] + " {sat|lay|slept|stood} on the " + nouns[1] + " because {it>" + nouns[0] +
                   " was {tired|sleepy|lazy}|it>" + nouns[1] + " was {soft|flat|comfy}}");
}

// A head whose weights are all zero passes nothing on. keep: [layers, lines or 1, heads], of ones and zeros.
Watch::Edit keep_heads(const Tensor& keep) {
  return [keep](int64_t layer, const Tensor& weights) {
    return weights * reshape(select(keep, 0, layer), {-1, weights.shape(1), 1, 1});
  };
}

// [layers, heads]: how much the token at `from` looks at the word.
Tensor attention_between(const Pretrained& pretrained, const Reading& from, int64_t to) {
  const NoGrad no_grad;
  const Watch watch;
  pretrained.model.read(nn::tokens_of(tensor(from.ids)));
  return select(select(concat(watch.weights()), 2, from.place), 2, to);
}

// Each head gets a volume knob, set to 1. One backward pass then says how much turning each up would help the answer.
Tensor usefulness_of_heads(const Pretrained& pretrained, const Reading& blank, int32_t answer) {
  const nn::Config& config = pretrained.model.config();
  const Tensor knobs = variable(ones({config.layers, 1, config.heads}));
  const Watch watch(keep_heads(knobs));
  const Tensor logits = pretrained.model.logits_at(nn::tokens_of(tensor(blank.ids)),
                                                   tensor(std::vector{static_cast<int32_t>(blank.place)}));
  cross_entropy(logits, tensor(std::vector{answer})).backward();
  for (const NamedTensor& parameter : pretrained.model.parameters()) parameter.tensor.zero_grad();
  return -knobs.grad();
}

}  // namespace

Result heads_lesson(uint64_t seed) {
  const Corpus corpus(draw_it, {kCatSentence});
  constexpr int64_t kSteps = 1500;
  const std::vector<Design> designs{
      {.block = toy_block(1)}, {.block = toy_block(1), .layers = 2}, {.block = toy_block(kToyHeads)}};
  Figure right{
      "right", Picture::lines, Unit::share, {"one", "deep", "four"}, numbered(kSteps / 10, kSteps, kSteps / 10)};
  Figure looks, off{"off", Picture::bars, Unit::share, {"all_on", "off0", "off1", "off2", "off3"}, {"accuracy"}, 0.5};
  Sample apart, worst;
  for (const uint64_t run : seeds_from(seed)) {
    const std::vector<Toy> toys =
        transformed(designs, [&](const Design& design) { return make_stack(corpus, design, run); });
    for (size_t row = 0; row < toys.size(); ++row) {
      size_t column = 0;
      train(
          toys[row], corpus,
          {.steps = kSteps, .at_each_tenth = [&] { right.add(row, column++, accuracy(toys[row], corpus.held_out())); }},
          run);
    }
    const Toy& four = toys.back();

    Sample scores(kToyHeads + 1);  // with no head off, then with each
    for (int64_t head = 0; head <= kToyHeads; ++head) {
      const Watch watch(keep_heads(
          reshape(cast(not_equal(arange(kToyHeads) + 1, static_cast<double>(head)), DType::f32), {1, 1, -1})));
      scores[head] = accuracy(four, corpus.held_out());
    }
    worst.push_back(*std::min_element(scores.begin() + 1, scores.end()));

    const Watch watch;
    four.logits(corpus.shown().ids);
    const Tensor weights = select(select(watch.weights()[0], 0, 0), 1, kPlaceOfIt);  // [heads, words]
    // The share of their weight that two heads put on different words, as a mean over the pairs of heads.
    apart.push_back(sum(abs(unsqueeze(weights, 1) - weights)).item() / (2 * kToyHeads * (kToyHeads - 1)));

    if (!off.cells.empty()) continue;  // heads have other jobs with another seed, so only the first model's are shown
    looks = heat_map("looks", numbered(0, kToyHeads - 1), words_of(kCatSentence), weights);
    for (size_t row = 0; row < scores.size(); ++row) off.add(row, 0, scores[row]);
  }
  constexpr size_t kEarly = 2;
  Result result{{looks, off, right},
                {claim_greater("differ", Unit::share, apart, {0.25}, 0),
                 claim_greater("matter", Unit::share, right.cells[2].back(), worst, 0.05),
                 claim_greater("sooner", Unit::share, right.cells[2][kEarly], right.cells[0][kEarly], 0.02),
                 aside(claim_greater("never", Unit::share, {0.75}, right.cells[0].back(), 0)),
                 aside(claim_greater("deep", Unit::share, {0.75}, right.cells[1].back(), 0))}};
  add_value_projection(result, seed);
  return result;
}

Result heads_lesson_on(const Pretrained& pretrained, uint64_t seed) {
  const Reading cat = read_sentence(pretrained, kCatSentence, "cat"),
                it = read_sentence(pretrained, kCatSentence, " it");
  const std::optional<int32_t> mask_id = pretrained.tokenizer.mask_id();
  if (!mask_id || !cat.tokens[cat.place].ends_with("cat"))
    fail("{} needs a mask token, and \"cat\" as one token; give a model that reads English", pretrained.name);
  const Tensor from_it = attention_between(pretrained, it, cat.place);
  const int64_t layers = from_it.shape(0), heads = from_it.shape(1), count = from_it.size();

  // To ask who was tired, the pronoun gives way to a blank.
  const std::string& mask = pretrained.tokenizer.token(*mask_id);
  const Reading blank = read_sentence(pretrained, "The cat sat on the mat because the " + mask + " was tired.", mask);
  const Tensor usefulness = usefulness_of_heads(pretrained, blank, cat.ids[cat.place]);
  const NoGrad no_grad;
  const auto ranked_by = [&](const Tensor& sizes) {
    const std::vector<double> size = sizes.to_vector<double>();
    std::vector<int64_t> order(count);
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.begin(), order.end(),
              [&](int64_t a, int64_t b) { return std::pair(size[b], a) < std::pair(size[a], b); });
    return order;
  };
  Figure off{"off", Picture::lines, Unit::share, {"needed", "looking", "random"}, {"0"}};
  for (int64_t how_many = 1; how_many <= std::max<int64_t>(1, count / 8); how_many *= 2)
    off.columns.push_back(std::to_string(how_many));

  // One batch, in which each copy of the sentence loses more of the heads in this order.
  const auto switch_off = [&](size_t row, const std::vector<int64_t>& order) {
    const int64_t lines = std::ssize(off.columns), length = std::ssize(blank.ids);
    const Tensor keep = ones({layers, lines, heads});
    for (int64_t line = 0; line < lines; ++line) {
      for (int64_t i = 0; i < std::stoi(off.columns[line]); ++i)
        keep.set({order[i] / heads, line, order[i] % heads}, 0);
    }
    const Watch watch(keep_heads(keep));
    const Tensor rows = arange(lines) * static_cast<double>(length) + static_cast<double>(blank.place);
    const Tensor logits =
        pretrained.model.logits_at(nn::tokens_of(broadcast_to(tensor(blank.ids), {lines, length})), rows);
    off.add_row(row, select(softmax(logits), 1, cat.ids[cat.place]).to_vector<double>());
  };
  switch_off(0, ranked_by(usefulness));
  switch_off(1, ranked_by(from_it));
  for (const uint64_t run : seeds_from(seed)) switch_off(2, ranked_by(uniform({count}, RandomKey(run))));

  return {{heat_map("looks", numbered(0, layers - 1), numbered(0, heads - 1), from_it), off},
          {claim_greater("differ", Unit::share, {max(from_it).item()}, {mean(from_it).item()}, 0.25),
           claim_greater("matter", Unit::share, off.cells[2].back(), off.cells[0].back(), 0.1),
           aside(claim_greater("single", Unit::share, off.cells[1][0], off.cells[1][1], 0.1))}};
}

}  // namespace heed::explain::lessons
