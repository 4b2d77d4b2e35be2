// The last exercise: a GPT put together from the learner's functions, and trained on the toy stories.
#include <heed/apps/explain/exercises/catalog.h>
#include <heed/autograd/autograd.h>
#include <heed/data/batches.h>
#include <heed/data/text.h>
#include <heed/data/text/strings.h>
#include <heed/data/tokenizer.h>
#include <heed/nn/nn.h>
#include <heed/optim/optim.h>

namespace heed::exercises {
namespace {

constexpr int64_t kGptLayers = 2, kGptHeads = 2, kGptWidth = 48, kGptContext = 32, kGptBatch = 8, kGptSteps = 300;

const Function& solution_of(const std::vector<Solution>& solutions, std::string_view exercise) {
  return std::ranges::find(solutions, exercise, &Solution::exercise)->function;
}

class OwnGpt : public nn::Module<OwnGpt> {
 public:
  OwnGpt(const nn::Builder& at, int64_t vocabulary, std::vector<Solution> solutions, Layer layer)
      : Module(at),
        solutions_(std::move(solutions)),
        layer_(std::move(layer)),
        tokens_(at.parameter("tokens", {vocabulary, kGptWidth}, {.std = 0.1})),
        positions_(at.parameter("positions", {kGptContext, kGptWidth}, {.std = 0.1})),
        final_norm_(norm(at / "final_norm")) {
    for (int64_t i = 0; i < kGptLayers; ++i) {
      const nn::Builder place = at / "layers" / i;
      const Part up = projection(place / "up", kGptWidth, 2 * kGptWidth),
                 down = projection(place / "down", 2 * kGptWidth, kGptWidth);
      parts_.push_back({norm(place / "first_norm"), attention(place / "attention"), norm(place / "second_norm"),
                        [=](const Tensor& x) { return down(relu(up(x))); }});
    }
  }

  // [texts, time] to [texts, time, vocabulary]
  Tensor forward(const Tensor& ids) const {
    Tensor x = lookup(tokens_, ids) + slice(positions_, 0, 0, ids.shape(1));
    for (const LayerParts& parts : parts_) x = layer_(x, parts);
    return times(final_norm_(x), transpose(tokens_));
  }

 private:
  using Part = std::function<Tensor(const Tensor&)>;

  static Tensor times(const Tensor& x, const Tensor& matrix) {
    return reshape(matmul(reshape(x, {-1, x.shape(-1)}), matrix), {x.shape(0), x.shape(1), -1});
  }

  static Part projection(const nn::Builder& at, int64_t in, int64_t out) {
    return [weight = at.parameter("weight", {in, out}, {.std = 0.05})](const Tensor& x) { return times(x, weight); };
  }

  Part norm(const nn::Builder& at) const {
    return [own = solution_of(solutions_, "layer-norm"), gain = at.parameter("gain", {kGptWidth}, {.mean = 1}),
            bias = at.parameter("bias", {kGptWidth}, {.mean = 0})](const Tensor& x) { return own({x, gain, bias})[0]; };
  }

  Part attention(const nn::Builder& at) const {
    const auto square_projection = [&](const char* name) { return projection(at / name, kGptWidth, kGptWidth); };
    return [attend = solution_of(solutions_, "attention"), mask = solution_of(solutions_, "causal-mask"),
            query = square_projection("query"), key = square_projection("key"), value = square_projection("value"),
            output = square_projection("output")](const Tensor& x) {
      const auto by_head = [&](const Tensor& h) {
        return transpose(reshape(h, {x.shape(0), x.shape(1), kGptHeads, -1}), 1, 2);
      };
      const Tensor places = cast(arange(x.shape(1)), DType::f32);
      const Tensor heard = attend({by_head(query(x)), by_head(key(x)), by_head(value(x)),
                                   mask({unsqueeze(places, 1), unsqueeze(places, 0)})[0]})[0];
      return output(reshape(transpose(heard, 1, 2), x.shape()));
    };
  }

  std::vector<Solution> solutions_;
  Layer layer_;
  Tensor tokens_, positions_;
  Part final_norm_;
  std::vector<LayerParts> parts_;
};

// For a ForwardHook: each softmax is the learner's, and so are its gradient and that of each matrix product.
Tensor with_own_rules(const ForwardStep& step, const std::vector<Solution>& solutions) {
  if (step.op == "softmax") {
    const Tensor x = step.inputs[0], y = solution_of(solutions, "softmax")({x.detach()})[0];
    return record(
        {"softmax"}, y,
        {{x, [y, &rule = solution_of(solutions, "softmax-gradient")](const Tensor& dy) { return rule({y, dy})[0]; }}});
  }
  if (step.op != "matmul") return step.value;
  const Tensor a = step.inputs[0], b = step.inputs[1];
  const auto part = [&](size_t i) {
    return [i, a = a.detach(), b = b.detach(), &rule = solution_of(solutions, "matmul")](const Tensor& dy) {
      return rule({a, b, dy})[i];
    };
  };
  return record({"matmul"}, step.value.detach(), {{a, part(0)}, {b, part(1)}});
}

}  // namespace

bool train_gpt(const std::vector<Solution>& solutions, const Layer& layer, const explain::Texts& texts) {
  const std::string text = data::read_text(texts("gpt.corpus"));
  const data::Tokenizer tokenizer = data::Tokenizer::train_bpe(text, 512);
  const data::TrainingBatches batches(tokenizer.encode(text), {.examples = kGptBatch, .context = kGptContext});
  const OwnGpt model(nn::Builder(), tokenizer.size(), solutions, layer);
  const ForwardHook own_rules([&](const ForwardStep& step) { return with_own_rules(step, solutions); });
  optim::Adam adam(model.parameters());
  const optim::Schedule schedule{.peak = 1e-2, .steps = kGptSteps, .warmup = 20};

  fmt::print("{}\n", texts("gpt.training", {{"count", data::with_commas(model.parameter_count())}}));
  double first = 0, last = 0;
  for (int64_t step = 0; step <= kGptSteps; ++step) {
    const data::Batch batch = batches.at(step);
    const Tensor loss =
        cross_entropy(model(tensor(batch.ids, {kGptBatch, -1})), tensor(batch.targets, {kGptBatch, -1}));
    last = loss.item(), first = step == 0 ? last : first;
    if (step % 50 == 0)
      fmt::print("  {}\n",
                 texts("gpt.step", {{"step", fmt::format("{:3}", step)}, {"loss", fmt::format("{:.2f}", last)}}));
    adam.zero_grad();
    loss.backward();
    adam.set_rate(schedule(std::min(step, kGptSteps - 1)));
    adam.step();
  }

  const NoGrad no_grad;
  std::vector<int32_t> ids = tokenizer.encode(texts("gpt.prompt"));
  while (std::ssize(ids) < kGptContext) {
    const Tensor logits = select(model(tensor(ids, {1, -1})), 1, -1);
    ids.push_back(static_cast<int32_t>(argmax(logits, -1).item()));
  }
  const bool has_learned = last < first / 2;
  fmt::print("\n{}\n\n{}", tokenizer.decode(ids), has_learned ? "" : texts("gpt.not_learned") + '\n');
  return has_learned;
}

}  // namespace heed::exercises
