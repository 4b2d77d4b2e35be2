#include <heed/apps/explain/lessons/toys.h>
#include <heed/nn/embedding.h>
#include <heed/optim/optim.h>

#include <cmath>

namespace heed::explain::lessons {
namespace {

constexpr int64_t kLossPoints = 10;

// Ids [lines, words] to packed vectors.
class ToyInput : public nn::Module<ToyInput> {
 public:
  ToyInput(const nn::Builder& at, const Corpus& corpus, const Design& design)
      : Module(at),
        tokens_(at / "tokens", corpus.vocabulary(), design.block.width, /*init_std=*/1),
        positions_(at / "positions", design.positions, corpus.length(), design.block.width, /*init_std=*/1) {}

  Tensor forward(const Tensor& ids) const {
    return reshape(positions_(tokens_(ids), arange(ids.shape(1))), {ids.size(), -1});
  }

 private:
  nn::Embedding tokens_;
  nn::PositionEmbedding positions_;
};

Sequences lines_of(const Tensor& ids) { return Sequences::uniform(ids.shape(0), ids.shape(1)); }

class Stack : public nn::Module<Stack> {
 public:
  Stack(const nn::Builder& at, const Corpus& corpus, const Design& design)
      : Module(at),
        input_(at / "input", corpus, design),
        answer_(at / "answer", design.block.width, corpus.vocabulary()) {
    const auto usual_layer = [&](const nn::Builder& place) -> Layer {
      return [layer = nn::TransformerLayer(place, design.block), mask = design.mask](
                 const Tensor& x, const Sequences& lines) { return layer(x, lines, mask); };
    };
    layers_.resize(design.layers);
    for (int64_t i = 0; i < design.layers; ++i)
      layers_[i] = design.make_layer ? design.make_layer(at / "layers" / i) : usual_layer(at / "layers" / i);
    if (design.final_norm) final_norm_.emplace(at / "final_norm", design.block.width);
  }

  Tensor forward(const Tensor& ids) const {
    const Sequences lines = lines_of(ids);
    Tensor x = input_(ids);
    for (const Layer& layer : layers_) x = layer(x, lines);
    return reshape(answer_(final_norm_ ? (*final_norm_)(x) : x), {ids.shape(0), ids.shape(1), -1});
  }

 private:
  ToyInput input_;
  std::vector<Layer> layers_;
  std::optional<nn::LayerNorm> final_norm_;
  nn::Linear answer_;
};

// Its decoder is nn::DecoderLayer spelled out, so that a lesson can take the causal mask away.
class EncoderDecoder : public nn::Module<EncoderDecoder> {
 public:
  EncoderDecoder(const nn::Builder& at, const Corpus& corpus, const Design& design)
      : Module(at),
        mask_(design.mask),
        source_(at / "source", corpus, design),
        target_(at / "target", corpus, design),
        encoder_(at / "encoder", design.block),
        attend_(at / "attend", design.block),
        consult_(at / "consult", design.block),
        transform_(at / "transform", design.block),
        attention_(at / "attention", design.block),
        cross_attention_(at / "cross_attention", design.block),
        feed_forward_(at / "feed_forward", design.block),
        answer_(at / "answer", design.block.width, corpus.vocabulary()) {}

  Tensor forward(const Tensor& ids) const {
    const Tensor source = slice(ids, 1, 0, kSourceLength), target = slice(ids, 1, kSourceLength, ids.shape(1));
    const Sequences sources = lines_of(source), targets = lines_of(target);
    const Tensor memory = encoder_(source_(source), sources, nn::Mask::bidirectional);
    Tensor x = attend_(target_(target), [&](const Tensor& h) { return attention_(h, targets, mask_); });
    x = consult_(x, [&](const Tensor& h) { return cross_attention_(h, targets, memory, sources); });
    x = transform_(x, [&](const Tensor& h) { return feed_forward_(h); });
    return reshape(answer_(x), {target.shape(0), target.shape(1), -1});
  }

 private:
  nn::Mask mask_;
  ToyInput source_, target_;
  nn::TransformerLayer encoder_;
  nn::Residual attend_, consult_, transform_;
  nn::MultiHeadAttention attention_, cross_attention_;
  nn::FeedForward feed_forward_;
  nn::Linear answer_;
};

Tensor last_answers(const Lines& lines, int64_t count) {
  return slice(lines.answers, 1, lines.answers.shape(1) - count, lines.answers.shape(1));
}

// Otherwise the first steps would teach only which answers are common, and attention would be bent to that end.
void start_at_frequencies(const Tensor& bias, const Lines& lines, const Training& training, RandomKey key) {
  constexpr int64_t kDraws = 32;  // of a corruption, which may ask for one position alone
  std::vector<float> counts(bias.size(), 1e-2F);
  for (int64_t draw = 0; draw < (training.corrupt ? kDraws : 1); ++draw) {
    const Lines asked = training.corrupt ? training.corrupt(lines, key / draw) : lines;
    for (const int32_t answer : asked.answers.to_vector<int32_t>()) {
      if (answer != kNoTarget) ++counts[answer];
    }
  }
  bias.assign(log_softmax(log(tensor(counts))));
}

double share_right(const Tensor& given, const Lines& lines) {
  const Tensor answers = last_answers(lines, given.shape(1));
  const auto count = [](const Tensor& truths) { return sum(cast(truths, DType::f32)).item(); };
  return count(equal(given, answers)) / count(not_equal(answers, kNoTarget));
}

}  // namespace

nn::BlockConfig toy_block(int64_t heads, int64_t width) {
  const double usual = 1 / std::sqrt(width);
  return {.width = width,
          .heads = heads,
          .hidden = 2 * width,
          .activation = Activation::relu,
          .init_std = usual,
          .query_init_std = usual / 10};
}

Toy make_stack(const Corpus& corpus, const Design& design, uint64_t seed) {
  const Stack stack(nn::Builder(seed), corpus, design);
  return {stack.parameters(), stack};
}

Toy make_encoder_decoder(const Corpus& corpus, const Design& design, uint64_t seed) {
  const EncoderDecoder model(nn::Builder(seed), corpus, design);
  return {model.parameters(), model};
}

Lines one_word_at_a_time(const Lines& lines, RandomKey key) {
  const int64_t last = kSourceLength + key.below(lines.ids.shape(1) - kSourceLength);
  return {slice(lines.ids, 1, 0, last + 1),
          where(equal(arange(last + 1), static_cast<double>(last)), slice(lines.answers, 1, 0, last + 1), kNoTarget)};
}

std::vector<double> train(const Toy& toy, const Corpus& corpus, const Training& training, uint64_t seed) {
  optim::Adam adam(toy.parameters, {.beta2 = 0.98});
  const optim::Schedule schedule{.peak = training.rate, .steps = training.steps, .warmup = training.warmup};
  const Lines& all = corpus.training();
  start_at_frequencies(find_tensor(toy.parameters, "answer.bias"), all, training, RandomKey(seed));
  std::vector<double> losses(training.steps);
  for (int64_t step = 0; step < training.steps; ++step) {
    const RandomKey key = RandomKey(seed) / step;
    std::vector<int32_t> rows(training.batch);
    for (int64_t i = 0; i < training.batch; ++i) rows[i] = static_cast<int32_t>((key / i).below(all.ids.shape(0)));
    const Lines batch{lookup(all.ids, tensor(rows)), lookup(all.answers, tensor(rows))};

    const Tensor loss = loss_of(toy, training.corrupt ? training.corrupt(batch, key / "corrupt") : batch);
    losses[step] = loss.item();
    adam.zero_grad();
    loss.backward();
    adam.set_rate(schedule(step));
    adam.step();
    if (training.at_each_tenth && (step + 1) % (training.steps / kLossPoints) == 0) training.at_each_tenth();
  }
  return losses;
}

Tensor loss_of(const Toy& toy, const Lines& lines) {
  const Tensor logits = toy.logits(lines.ids);
  return cross_entropy(logits, last_answers(lines, logits.shape(1)));
}

double accuracy(const Toy& toy, const Lines& lines) {
  const NoGrad no_grad;
  return share_right(argmax(toy.logits(lines.ids)), lines);
}

Tensor write_target(const Toy& toy, const Lines& lines, std::optional<RandomKey> key) {
  const NoGrad no_grad;
  Tensor ids = slice(lines.ids, 1, 0, kSourceLength + 1);
  while (ids.shape(1) <= lines.ids.shape(1)) {
    Tensor logits = select(toy.logits(ids), 1, -1);
    // The largest logit after adding Gumbel noise is a draw from their softmax.
    if (key) logits = logits - log(-log(uniform(logits.shape(), *key / ids.shape(1))));
    ids = concat({ids, argmax(logits, -1, Axis::keep)}, 1);
  }
  return slice(ids, 1, kSourceLength + 1, ids.shape(1));
}

double written_accuracy(const Toy& toy, const Lines& lines) { return share_right(write_target(toy, lines), lines); }

std::vector<uint64_t> seeds_from(uint64_t seed) { return {3 * seed, 3 * seed + 1, 3 * seed + 2}; }

Figure loss_figure(Names rows, const Training& training) {
  const int64_t stride = training.steps / kLossPoints;
  return {"loss", Picture::lines, Unit::plain, std::move(rows), numbered(stride, training.steps, stride)};
}

void add_losses(Figure& figure, size_t row, const std::vector<double>& losses) {
  figure.add_row(row, mean(tensor(losses, {kLossPoints, -1}), 1).to_vector<double>());
}

}  // namespace heed::explain::lessons
