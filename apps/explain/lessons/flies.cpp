// How does "flies" get another vector in another sentence?
#include <heed/apps/explain/lessons/toys.h>
#include <heed/apps/explain/lessons/watch.h>

namespace heed::explain::lessons {
namespace {

// Four in which it is a verb, then four about insects. It is always the second word, so it starts as the same vector.
const Names kFliesSentences{"time flies like an arrow",    "summer flies by so fast",   "life flies when we laugh",
                            "time flies when we play",     "fruit flies like a banana", "house flies buzz around us",
                            "black flies bite the horses", "fruit flies land on food"};
constexpr int64_t kPerSense = 4;

std::string draw_flies(Dice& dice) {
  return dice.fill(
      "{{time|summer|life|youth|winter|money|spring|childhood} flies>verb "
      "{like {an arrow|a rocket|the wind|a dream}|by so {fast|soon|quickly}|when we {laugh|play|sing|dance}}|"
      "{fruit|house|black|small|horse|sand|hungry|these} flies>noun "
      "{like {a banana|an apple|the honey|a peach}|bite the {horses|cows|children}|{land on|buzz around} {food|us}}}");
}

// Attention on three tokens, with vectors of two numbers that were chosen to be easy to follow.
Figure three_tokens(std::string key, const Names& words, const Tensor& x) {
  const Watch watch;
  const Sequences one = Sequences::uniform(1, 3);
  const Tensor mixed = nn::attention(x, x, x, one, one, {.scale = 1}), scores = matmul(x, transpose(x));
  Figure figure{
      std::move(key), Picture::table, Unit::plain, words, {"vector1", "vector2", "score", "weight", "part1", "part2"}};
  for (int64_t i = 0; i < 3; ++i) {
    const double weight = watch.weights()[0].at({0, 0, 1, i}), first = x.at({i, 0}), second = x.at({i, 1});
    figure.add_row(i, {first, second, scores.at({1, i}), weight, weight * first, weight * second});
  }
  figure.rows.emplace_back("sum");
  figure.add(3, 3, sum(select(watch.weights()[0], 2, 1)).item());
  for (const int64_t i : {0, 1}) figure.add(3, 4 + i, mixed.at({1, i}));
  return figure;
}

std::vector<Figure> weighted_average() {
  const Figure time = three_tokens("time", {"time", "flies", "fast"}, tensor({2, 0, 1, 1, 1, 0}, {3, 2}));
  const Figure fruit = three_tokens("fruit", {"fruit", "flies", "buzz"}, tensor({0, 2, 1, 1, 0, 1}, {3, 2}));
  Figure plane{.key = "plane", .picture = Picture::plane, .columns = {"about_time", "about_insects"}, .origin = 4};
  const auto add_point = [&](const std::string& name, const std::vector<Sample>& cells, int64_t column) {
    plane.rows.push_back(name);
    plane.cells.push_back({cells[column], cells[column + 1]});
  };
  for (const int64_t word : {0, 2}) {
    for (const Figure* table : {&time, &fruit}) add_point(table->rows[word], table->cells[word], 0);
  }
  add_point("flies", time.cells[1], 0);
  add_point("after_time", time.cells[3], 4);
  add_point("after_fruit", fruit.cells[3], 4);
  return {time, fruit, plane};
}

// A model's pass over all the sentences.
struct FliesReader {
  std::function<void()> run;
  std::vector<Names> tokens;          // of each sentence
  std::vector<int32_t> places, rows;  // of "flies": in its sentence, and in the packed batch
};

// [depth, sentences, sentences]: the cosine between the vectors of "flies" in each two sentences.
Tensor flies_cosines(const FliesReader& reader, const Watch& watch) {
  reader.run();
  const Tensor vectors = permute(lookup(stack(watch.vectors(), 1), tensor(reader.rows)), {1, 0, 2});
  const Tensor directions = vectors / unsqueeze(length_of(vectors), -1);
  return matmul(directions, transpose(directions));
}

struct FliesFigures {
  Figure looks{"looks", Picture::sentences, Unit::share};
  Figure cosine{"cosine", Picture::lines, Unit::plain, {"same", "other", "deaf"}};

  // Adds to each cosine's sample either one number, or one for each sentence.
  void measure(const FliesReader& reader, bool by_sentence) {
    const NoGrad no_grad;
    const Tensor deaf = flies_cosines(reader, Watch(only_itself));
    const Watch watch;
    const Tensor cosines = flies_cosines(reader, watch);
    const Tensor index = arange(2 * kPerSense), sense = index < kPerSense;
    const Tensor other = not_equal(unsqueeze(sense, 1), sense);
    const Tensor same = logical_and(logical_not(other), not_equal(unsqueeze(index, 1), index));
    const std::vector<Tensor> means{sum(where(same, cosines, 0), -1) / (kPerSense - 1),
                                    sum(where(other, cosines, 0), -1) / kPerSense,
                                    sum(where(other, deaf, 0), -1) / kPerSense};
    cosine.columns = numbered(0, cosines.shape(0) - 1);
    for (size_t row = 0; row < means.size(); ++row) {
      const Tensor sample = by_sentence ? means[row] : mean(means[row], -1, Axis::keep);
      for (int64_t i = 0; i < sample.shape(1); ++i) cosine.add_row(row, select(sample, 1, i).to_vector<double>());
    }

    const Tensor weights = mean(mean(stack(watch.weights()), 0), 1);  // over layers and heads
    looks.rows.assign(2, "");
    for (const int64_t row : {0, 1}) {
      const int64_t line = row * kPerSense;
      for (int64_t i = 0; i < std::ssize(reader.tokens[line]); ++i) {
        looks.rows[row] += (i > 0 ? " " : "") + reader.tokens[line][i];
        looks.add(row, i, weights.at({line, reader.places[line], i}));
      }
    }
  }

  Result result(bool starts_alike) const {
    Result result{weighted_average(), {}};
    result.figures.insert(result.figures.end(), {looks, cosine});
    const Sample &same = cosine.cells[0].back(), &other = cosine.cells[1].back();
    result.findings = {claim_greater_in_pairs("senses", Unit::plain, same, other, 0.02)};
    if (starts_alike)
      result.findings.push_back(claim_same("attention", Unit::plain, cosine.cells[2].back(), {1}, 1e-4));
    return result;
  }
};

}  // namespace

Result flies_lesson(uint64_t seed) {
  const Corpus corpus(draw_flies, kFliesSentences);
  FliesFigures figures, untrained;
  for (const uint64_t run : seeds_from(seed)) {
    const Toy toy = make_stack(corpus, {.layers = 2}, run);
    FliesReader reader{[&] { toy.logits(corpus.shown().ids); }, {}, {}, {}};
    for (const std::string& sentence : kFliesSentences) {
      reader.rows.push_back(static_cast<int32_t>(corpus.length() * std::ssize(reader.tokens) + 1));
      reader.places.push_back(1);
      reader.tokens.push_back(words_of(sentence));
    }
    untrained.measure(reader, /*by_sentence=*/false);
    train(toy, corpus, {.steps = 150}, run);
    figures.measure(reader, /*by_sentence=*/false);
  }
  figures.cosine.rows.emplace_back("untrained");
  figures.cosine.cells.push_back(untrained.cosine.cells[1]);
  Result result = figures.result(/*starts_alike=*/true);
  result.findings.push_back(
      claim_greater("learned", Unit::plain, untrained.cosine.cells[1].back(), figures.cosine.cells[1].back(), 0.1));
  return result;
}

Result flies_lesson_on(const Pretrained& pretrained, uint64_t /*seed*/) {
  std::vector<int32_t> ids;
  std::vector<int64_t> lengths;
  FliesReader reader{[&] { pretrained.model.read({tensor(ids), Sequences(lengths)}); }, {}, {}, {}};
  for (const std::string& sentence : kFliesSentences) {
    const Reading reading = read_sentence(pretrained, sentence, "flies");
    reader.rows.push_back(static_cast<int32_t>(std::ssize(ids) + reading.place));
    reader.places.push_back(static_cast<int32_t>(reading.place));
    reader.tokens.push_back(reading.tokens);
    ids.insert(ids.end(), reading.ids.begin(), reading.ids.end());
    lengths.push_back(std::ssize(reading.ids));
  }
  FliesFigures figures;
  figures.measure(reader, /*by_sentence=*/true);
  // A tokenizer that cuts a first word in pieces moves "flies", and its position then tells the sentences apart too.
  return figures.result(reader.places == std::vector(reader.places.size(), reader.places[0]));
}

}  // namespace heed::explain::lessons
