#include <heed/apps/bench/bench.h>
#include <heed/apps/train/next_token.h>
#include <heed/apps/train/step.h>
#include <heed/apps/train/stopwatch.h>
#include <heed/apps/train/tasks/cost.h>
#include <heed/apps/train/tasks/pairs.h>
#include <heed/autograd/create.h>
#include <heed/autograd/error.h>
#include <heed/nn/nn.h>

#include <algorithm>
#include <optional>

namespace heed::bench {
namespace {

constexpr int64_t kWarmUpSteps = 3;
constexpr int64_t kFewestSteps = 5;
constexpr int64_t kTextTokens = 100'000;
constexpr int64_t kPromptTokens = 16;
constexpr double kRate = 3e-4;
constexpr double kMaskedShare = 0.15;

std::vector<int32_t> random_tokens(int64_t count, int64_t vocabulary, RandomKey key) {
  std::vector<int32_t> tokens(count);
  for (int64_t i = 0; i < count; ++i) tokens[i] = static_cast<int32_t>((key / i).below(vocabulary));
  return tokens;
}

template <typename Config>
Config config_of(const Workload& work) {
  return {.vocabulary = work.vocabulary,
          .context = work.length,
          .layers = work.layers,
          .heads = work.heads,
          .width = work.width,
          .dropout = work.dropout};
}

nn::Config decoder_of(const Workload& work) {
  if (work.key_heads == 0) return config_of<nn::Gpt2Config>(work);
  nn::Config config = config_of<nn::ConfigOf<nn::kLlama>>(work);
  config.key_heads = work.key_heads;
  return config;
}

nn::Model decoder_for(const Workload& work, const Timing& timing) {
  nn::Config config = decoder_of(work);
  config.context += work.trains() ? 0 : kPromptTokens;
  NamedTensors weights;
  if (!timing.from.empty()) {
    const nn::Model real = nn::load_model(timing.from);
    if (real.config().body() != nn::BodyKind::decoder ||
        train::all_parameters(real.config()) != train::all_parameters(config))
      fail("--from: {} does not have the shape of {}", timing.from, work.name);
    config = real.config(), weights = real.parameters();
    config.end_token = -1;
  }
  const auto stored = [&](const std::string& path, const Shape& shape) {
    if (work.lora == 0 || !weights.empty() || shape.size() < 2 || nn::is_of_adapter(path))
      return find_tensor(weights, path);
    const Tensor row_of_each = tensor(random_tokens(shape[0], shape[1], RandomKey(timing.seed) / path));
    return lookup(cast(normal({shape[1], shape[1]}, RandomKey(timing.seed) / path) * 0.02, DType::bf16), row_of_each);
  };
  nn::Model model(config,
                  nn::Builder(timing.seed, DType::f32, stored, nn::Builder::Stored::shared).with_lora({work.lora}));
  if (!work.trains()) model.freeze([](const nn::Parameter&) { return true; });
  if (precision() == Precision::int8)
    nn::quantize(model, work.trains() ? nn::ExactValues::kept : nn::ExactValues::dropped);
  return model;
}

// A BERT with either head, on new random tokens and targets at each step.
class RandomTargets final : public train::Objective {
 public:
  RandomTargets(const Workload& work, const nn::Config& config, uint64_t seed)
      : work_(work), model_(config, nn::Builder(seed)), key_(seed) {}

  const nn::ModuleBase& model() const override { return model_; }

  train::PartSize size(const train::Part& part) const override {
    const int64_t tokens = part.count * work_.length;
    return {tokens, work_.family == Family::classifier ? part.count : static_cast<int64_t>(kMaskedShare * tokens)};
  }

  Tensor loss(const train::Part& part) const override {
    const auto [tokens, targets] = size(part);
    const RandomKey key = key_ / part.step;
    const nn::Tokens text{tensor(random_tokens(tokens, work_.vocabulary, key / "ids")),
                          Sequences::uniform(part.count, work_.length)};
    if (work_.family == Family::classifier) return model_.loss(text, tensor(random_tokens(targets, 2, key / "labels")));
    std::vector<int32_t> hidden(tokens, kNoTarget);
    for (int64_t i = 0; i < targets; ++i)
      hidden[i * tokens / targets] = static_cast<int32_t>((key / i).below(work_.vocabulary));
    return model_.loss(text, tensor(hidden));
  }

 private:
  Workload work_;
  nn::Model model_;
  RandomKey key_;
};

std::unique_ptr<train::Objective> objective_of(const Workload& work, const Timing& timing) {
  const uint64_t seed = timing.seed;
  const RandomKey key(seed);
  if (work.family == Family::gpt) {
    return std::make_unique<train::NextToken>(
        decoder_for(work, timing), data::TrainingBatches(random_tokens(kTextTokens + work.length, work.vocabulary, key),
                                                         {work.batch, work.length}, seed));
  }
  if (work.family == Family::t5) {
    return std::make_unique<train::SourceToTarget>(
        nn::T5(config_of<nn::T5Config>(work), nn::Builder(seed)),
        data::ExampleOrder(kTextTokens / work.length + work.batch, work.batch, seed),
        [work, key](data::ExampleOrder::Draw draw) {
          return data::SourceAndTarget{random_tokens(work.length, work.vocabulary, key / draw.index / "source"),
                                       random_tokens(work.length, work.vocabulary, key / draw.index / "target")};
        });
  }
  nn::Config config = config_of<nn::BertConfig>(work);
  if (work.family == Family::classifier) config.head = nn::HeadKind::classifier, config.labels = {"no", "yes"};
  return std::make_unique<RandomTargets>(work, config, seed);
}

// In matrix products, of which backward has twice as many as forward.
double step_flop(const Workload& work) {
  const double layers = work.layers, width = work.width;
  const double dense = 24 * width * width, attend = 4 * work.length * width, predict = 2 * width * work.vocabulary;
  const auto of_step = [&](double per_token) { return 3 * per_token * work.length * work.batch; };
  if (work.lora > 0) {  // a frozen matrix gets no gradient
    const double frozen = 2 * train::layer_parameters(decoder_of(work)) + predict;
    return of_step(frozen * 2 / 3 + 2 * train::adapter_parameters(decoder_of(work), work.lora) + layers * attend / 2);
  }
  switch (work.family) {
    case Family::gpt: return of_step(layers * (dense + attend / 2) + predict);
    case Family::masked_lm: return of_step(layers * (dense + attend) + kMaskedShare * (predict + 2 * width * width));
    case Family::t5: return of_step(layers * (2 * dense + 8 * width * width + 2.5 * attend) + predict);
    case Family::reading:
    case Family::writing: {
      const double written = work.family == Family::writing ? work.length : 1;
      const double read = work.family == Family::writing ? kPromptTokens + work.length - 1 : work.length;
      const double products = 2 * train::layer_parameters(decoder_of(work));
      return work.batch * (read * (products + layers * 2 * read * width) + written * predict);
    }
    case Family::classifier: break;
  }
  return of_step(layers * (dense + attend));
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

// `run` takes the step of a given number.
Measurement time_steps(const Timing& timing, const std::function<void(int64_t)>& run) {
  int64_t step = 0;
  while (step < kWarmUpSteps) run(step++);

  std::optional<Profile> profile;
  if (timing.profile) profile.emplace();
  Measurement measured;
  std::vector<double> times;
  train::Ranks& ranks = train::or_alone(timing.ranks);
  for (; ranks.any(measured.seconds < timing.seconds || measured.steps < kFewestSteps); ++measured.steps) {
    const train::Stopwatch stopwatch;
    run(step++);
    measured.seconds += times.emplace_back(stopwatch.seconds());
  }
  measured.step_seconds = median(times);
  if (profile) measured.profile = profile->entries();
  return measured;
}

Measurement measure_training(const Workload& work, const Timing& timing) {
  const std::unique_ptr<train::Objective> objective = objective_of(work, timing);
  const int64_t parts = work.lora > 0 ? train::parts_with_adapters(work.batch, work.length) : 1;
  train::Stepper stepper(*objective, {.batch = work.batch, .parts = parts, .seed = timing.seed, .ranks = timing.ranks});
  Measurement measured = time_steps(timing, [&](int64_t step) { stepper.step(step, kRate); });
  measured.parameters = objective->model().parameter_count();
  return measured;
}

// The model has no end token, so it writes to the end. To read is to write one token.
Measurement measure_generation(const Workload& work, const Timing& timing) {
  const bool writes = work.family == Family::writing;
  const nn::Model model = decoder_for(work, timing);
  std::vector<std::vector<int32_t>> prompts(work.batch);
  for (int64_t i = 0; i < work.batch; ++i)
    prompts[i] = random_tokens(writes ? kPromptTokens : work.length, work.vocabulary, RandomKey(timing.seed) / i);
  const nn::GenerationOptions greedy{.max_tokens = writes ? work.length : 1, .sampling = {.temperature = 0}};
  Measurement measured = time_steps(timing, [&](int64_t) { nn::generate_each(model, prompts, greedy); });
  measured.parameters = model.parameter_count();
  return measured;
}

}  // namespace

const std::vector<Workload>& workloads() {
  static const std::vector<Workload> kWorkloads = {
      // layers, heads, width, vocabulary, batch, length, dropout, heads of keys, rank
      {"gpt-tiny", Family::gpt, 4, 4, 128, 65, 12, 64, 0},
      {"gpt-baby", Family::gpt, 6, 6, 384, 65, 8, 256, 0.2},
      {"bert-mini", Family::masked_lm, 4, 4, 256, 8192, 16, 128, 0.1},
      {"t5-tiny", Family::t5, 3, 4, 256, 8192, 32, 32, 0.1},
      {"cls-base", Family::classifier, 6, 12, 768, 30522, 16, 64, 0.1},
      {"gpt2", Family::gpt, 12, 12, 768, 50257, 4, 64, 0},
      {"lora-135m", Family::gpt, 30, 9, 576, 49152, 4, 256, 0, 3, 16},
      {"write-baby", Family::writing, 6, 6, 384, 65, 1, 128, 0},
      {"write-gpt2", Family::writing, 12, 12, 768, 50257, 1, 64, 0},
      {"read-135m", Family::reading, 30, 9, 576, 49152, 1, 256, 0, 3},
      {"write-135m", Family::writing, 30, 9, 576, 49152, 1, 64, 0, 3},
  };
  return kWorkloads;
}

const Workload& find_workload(std::string_view name) {
  for (const Workload& workload : workloads())
    if (workload.name == name) return workload;
  fail("there is no workload called '{}'; workloads() lists them", name);
}

Measurement measure(const Workload& workload, const Timing& timing) {
  if (workload.trains() && workload.lora == 0 && precision() == Precision::int8)
    fail("int8 stores frozen weights, and {} trains all of its own; use --precision i16", workload.name);
  if (!timing.from.empty() && workload.key_heads == 0)
    fail("--from is for the workloads of SmolLM2-135M; leave it out");
  Measurement measured = workload.trains() ? measure_training(workload, timing) : measure_generation(workload, timing);
  measured.step_flop = step_flop(workload);
  return measured;
}

}  // namespace heed::bench
