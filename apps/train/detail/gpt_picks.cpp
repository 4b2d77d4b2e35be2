#include <heed/apps/train/detail/closing_cost.h>
#include <heed/apps/train/detail/gpt_picks.h>
#include <heed/apps/train/detail/gpt_settings.h>
#include <heed/apps/train/detail/memory.h>
#include <heed/apps/train/next_token.h>
#include <heed/autograd/error.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace heed::train::detail {
namespace {

constexpr double kUsualWork = 9e12;  // floating-point operations: a minute or so on two cores
constexpr int64_t kUsualContext = 64;
constexpr int64_t kHeadSize = 32;
constexpr int64_t kLeastBytesForBpe = 20'000;

struct Size {
  int64_t layers, width;
};
constexpr Size kSizes[] = {{1, 32},  {2, 32},  {2, 64},  {2, 96},  {3, 96},  {3, 128},
                           {4, 128}, {4, 192}, {6, 256}, {6, 384}, {8, 512}, {12, 768}};

// A model is too large if the run would show it fewer tokens than this for each parameter,
constexpr double kLeastTokensSeenPerParameter = 3;
// or if it has more parameters than this for each token of the text: it would learn the text by heart.
constexpr double kMostParametersPerToken = 12;
constexpr double kMostEpochs = 20;
constexpr int64_t kLeastSteps = 100;

template <typename T>
T pick(std::optional<T>& setting, std::type_identity_t<T> value) {
  if (!setting) setting = std::move(value);
  return *setting;
}

// 1,873 becomes 1,900, and 0.003417 becomes 0.0034: numbers that people can read and type.
double two_digits(double number) {
  const double shift = std::floor(std::log10(number)) - 1;
  const double unit = std::round(std::pow(10, std::abs(shift)));
  return shift < 0 ? std::round(number * unit) / unit : std::round(number / unit) * unit;
}

int64_t round_steps(double steps) { return std::llround(two_digits(std::clamp(steps, 1.0, 1e12))); }

// Norms, softmax and the like add no products, but take a small model as long as this many would.
double work_per_token(const nn::Gpt2Config& config, int64_t window) {
  return flops_per_token(config, window) + 1500.0 * config.layers * config.width + 50.0 * config.vocabulary;
}

double validation_work(const nn::Gpt2Config& config, int64_t tokens) {
  return work_per_token(config, std::min(config.context, tokens)) / 3 * tokens;
}

// Operations a second, from a few steps of a small model.
double measure_speed(double seconds) {
  const nn::Gpt2Config config{.vocabulary = 256, .context = kUsualContext, .layers = 2, .heads = 3, .width = 96};
  const data::BatchShape shape{.examples = 6, .context = config.context};
  std::vector<int32_t> ids(config.vocabulary);
  std::iota(ids.begin(), ids.end(), 0);
  const NextToken objective{nn::Gpt2(config), data::TrainingBatches(ids, shape)};
  Stepper stepper(objective, {.batch = shape.examples});

  std::vector<double> times;
  for (const Stopwatch all; times.empty() || all.seconds() < seconds;) {
    const Stopwatch one;
    stepper.step(std::ssize(times), 1e-3);
    times.push_back(one.seconds());
  }
  std::sort(times.begin(), times.end());
  return work_per_token(config, shape.context) * shape.examples * shape.context / times[(times.size() - 1) / 2];
}

double work_in_time(double limit, const LoopOptions& options) {
  const double speed = measure_speed(std::min(0.02 * limit, 0.5));
  return speed * std::max(0.0, 0.9 * (limit - options.spare_seconds - options.stopwatch.seconds()));
}

// The divisor of the width that makes heads nearest their usual size.
int64_t heads_for(int64_t width) {
  const auto misfit = [&](int64_t heads) { return std::abs(std::log(static_cast<double>(width) / heads / kHeadSize)); };
  int64_t best = 1;
  for (int64_t heads = 2; heads <= std::min<int64_t>(width, 1024); ++heads) {
    if (width % heads == 0 && misfit(heads) < misfit(best)) best = heads;
  }
  return best;
}

Settings with_size(Settings settings, const Size& size) {
  const int64_t unit = 8 * settings.heads.value_or(1);
  pick(settings.layers, size.layers);
  pick(settings.heads, heads_for(pick(settings.width, std::max<int64_t>(1, size.width / unit) * unit)));
  return settings;
}

// The largest size that both the work and the text can feed.
Settings with_best_size(const Settings& settings, const nn::Gpt2Config& base, const TokenCounts& tokens, double work,
                        int64_t window) {
  Settings best = with_size(settings, kSizes[0]);
  for (const Size& size : kSizes) {
    const Settings candidate = with_size(settings, size);
    const nn::Gpt2Config config = model_config(candidate, base);
    const double parameters = count_parameters(config);
    const double seen = (work - validation_work(config, tokens.valid)) / work_per_token(config, window);
    if (seen >= kLeastTokensSeenPerParameter * parameters && parameters <= kMostParametersPerToken * tokens.train) {
      best = candidate;
    }
  }
  return best;
}

// Wide models, norms after the sum and weights that have learned something all want smaller steps.
double rate_for(const Settings& settings, const nn::Gpt2Config& config) {
  const double adam = std::min(0.006, 0.4 / config.width) * (config.norm == nn::Norm::post ? 0.4 : 1);
  return two_digits((settings.optimizer == "sgd" ? 0.2 : adam) * (settings.from ? 0.25 : 1));
}

// Dropout slows learning, and pays only once the text comes round again and again.
double dropout_for(double epochs) { return epochs < 6 ? 0 : epochs < 15 ? 0.1 : 0.2; }

}  // namespace

void pick_tokenizer(Settings& settings, std::string_view text) {
  const bool suits_bpe = settings.vocab || std::ssize(text) >= kLeastBytesForBpe;
  if (pick(settings.tokenizer, suits_bpe ? "bpe" : "char") == "char") return;
  // A token must occur often to be learned, so the vocabulary grows as the root of the text's size.
  const double power = std::round(std::log2(std::sqrt(static_cast<double>(text.size()) + 1)));
  pick(settings.vocab, int64_t{1} << std::clamp(static_cast<int>(power), 9, 12));
}

void pick_run(Settings& settings, const nn::Gpt2Config& base, const TokenCounts& tokens, const LoopOptions& options,
              Observer& observer) {
  pick(settings.recipe, "classic");
  pick(settings.norm, "pre");
  pick(settings.positions, "learned");
  pick(settings.activation, "gelu_tanh");
  pick(settings.seed, kDefaultSeed);
  const bool decays_apart = pick(settings.optimizer, "adamw") == "adamw";
  pick(settings.weight_decay, decays_apart ? 0.1 : 0);

  const int64_t context =
      pick(settings.context, base.context > 0 ? base.context : std::clamp<int64_t>(tokens.train / 2, 1, kUsualContext));
  const int64_t window = std::min(context, tokens.train - 1);
  if (window < context) {
    observer.warned(
        fmt::format("the training text has {} tokens, so only the first {} places of the context of {} "
                    "are trained",
                    tokens.train, window, context));
  }

  const double work = settings.time ? work_in_time(*settings.time, options) : kUsualWork;
  settings = with_best_size(settings, base, tokens, work, window);
  const nn::Gpt2Config config = model_config(settings, base);
  const double closing_work = validation_work(config, tokens.valid);
  if (settings.time && closing_work > work) {
    observer.warned(
        "--time is too short to read this much text and validate on it, so the run will take longer; "
        "give more time, a smaller model or a smaller --valid file");
  }
  const double affordable_tokens = std::max(work - closing_work, work / 4) / work_per_token(config, window);

  // Many small steps learn more than a few large ones, down to the size at which the processor runs idle.
  const int64_t windows = (tokens.train - 1) / window;
  const double batch_tokens = std::clamp(affordable_tokens / 4000, 512.0, 8192.0);
  const int64_t parts = pick(settings.accumulate, 1);
  const int64_t batch =
      pick(settings.batch, std::max(parts, std::min<int64_t>(windows, std::llround(batch_tokens / window))));

  const double steps_per_epoch = static_cast<double>(windows) / batch;
  const double affordable_steps = std::max(1.0, affordable_tokens / (batch * window));
  if (settings.epochs) pick(settings.steps, std::llround(std::clamp(*settings.epochs * steps_per_epoch, 1.0, 1e12)));
  if (!settings.time) {
    const double enough = std::max<double>(kMostEpochs * steps_per_epoch, kLeastSteps);
    pick(settings.steps, round_steps(std::min(affordable_steps, enough)));
  }
  const double most_steps = settings.steps.value_or(std::llround(affordable_steps));
  const double steps = settings.time ? std::min(affordable_steps, most_steps) : most_steps;

  pick(settings.dropout, dropout_for(steps / steps_per_epoch));
  pick(settings.lr, rate_for(settings, config));
  pick(settings.warmup, round_steps(std::min(steps / 10, 100 + steps / 100)));
  // At most twenty validations, which take at most a twentieth of the time.
  const double validation_steps = std::min(tokens.valid, kValidationSample) / 3.0 / (batch * window);
  pick(settings.valid_every, round_steps(std::max({steps / 20, 20 * validation_steps, 10.0})));
}

}  // namespace heed::train::detail
