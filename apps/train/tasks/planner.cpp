#include <heed/apps/train/next_token.h>
#include <heed/apps/train/run/closing_cost.h>
#include <heed/apps/train/tasks/planner.h>
#include <heed/autograd/translation.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace heed::train {
namespace {

constexpr double kLongestMeasurement = 0.5;  // seconds

int64_t round_steps(double steps) { return std::llround(two_digits(std::clamp(steps, 1.0, 1e12))); }

// Operations a second, from a few steps of a small model. Those of the modern recipe include Muon's usual share.
double measure_speed(double seconds, bool modern) {
  nn::Config config = nn::Gpt2Config{.vocabulary = 256, .context = 64, .layers = 2, .heads = 3, .width = 96};
  data::BatchShape shape{.examples = 6, .context = config.context};
  if (modern) {
    // A long run gets a wide model, which keeps many cores busy where a narrow one cannot.
    config.heads = seconds < 0.1 ? 2 : seconds < kLongestMeasurement ? 3 : 6;
    config.width = Size{}.head_size * config.heads;
    config = nn::modern(config);
    shape.examples = 6 * config.heads;
  }
  std::vector<int32_t> ids(config.vocabulary);
  std::iota(ids.begin(), ids.end(), 0);
  const NextToken objective{nn::Model(config), data::TrainingBatches(ids, shape)};
  Stepper stepper(objective,
                  {.batch = shape.examples, .optimizer = modern ? OptimizerKind::muon : OptimizerKind::adamw});

  std::vector<double> times;
  for (const Stopwatch all; times.empty() || all.seconds() < seconds;) {
    const Stopwatch one;
    stepper.step(std::ssize(times), 1e-3);
    times.push_back(one.seconds());
  }
  std::sort(times.begin(), times.end());
  return work_per_token(config, shape.context / 2.0, 1) * shape.examples * shape.context /
         times[(times.size() - 1) / 2];
}

// The divisor of the width that makes heads nearest that size, and a multiple of `unit`.
int64_t heads_for(int64_t width, int64_t size, int64_t unit) {
  const auto misfit = [&](int64_t heads) { return std::abs(std::log(static_cast<double>(width) / heads / size)); };
  int64_t best = 1;
  for (int64_t heads = 2; heads <= std::min<int64_t>(width, 1024); ++heads) {
    if (width % (heads * unit) == 0 && misfit(heads) < misfit(best)) best = heads;
  }
  return best;
}

// The floating-point operations that the run may take: those that fit in --time, or else `usual`.
double affordable_work(const Settings& settings, const LoopOptions& options, double usual) {
  if (!settings.time) return usual;
  const double speed = measure_speed(std::min(0.02 * *settings.time, kLongestMeasurement), settings.is_modern());
  return speed * std::max(0.0, 0.9 * (*settings.time - options.spare_seconds - options.stopwatch.seconds()));
}

// A time limit may allow more than the load's most epochs, and the rest would be overfitting.
void end_when_learned(Settings& settings, const Load& load, double work, Observer& observer) {
  if (!settings.time || settings.steps || settings.epochs) return;
  const int64_t steps = round_steps(std::max(load.most_epochs * load.examples / load.batch, load.least_steps));
  if (static_cast<double>(steps) * load.batch * load.work_per_example > work) return;
  settings.steps = steps;
  observer.warned(
      tr("after {} steps the model would only overfit this data, so the run may end before --time; give more data, or "
         "--epochs",
         steps));
}

// Sets the steps, unless the clock decides. Gives the number to expect.
double choose_length(Settings& settings, const Load& load, double work, Observer& observer) {
  const double closing_work = load.work_per_example / load.tokens_per_example / 3 * load.valid_tokens;
  if (settings.time && closing_work > work) {
    observer.warned(
        "--time is too short to read this much text and validate on it, so the run will take longer; "
        "give more time, a smaller model or a smaller --valid file");
  }
  const double batch = load.batch, steps_per_epoch = load.examples / batch;
  const double affordable = std::max(1.0, std::max(work - closing_work, work / 4) / (batch * load.work_per_example));
  if (settings.epochs) choose(settings.steps, std::llround(std::clamp(*settings.epochs * steps_per_epoch, 1.0, 1e12)));
  if (!settings.time) {
    const double enough = std::max(load.most_epochs * steps_per_epoch, load.least_steps);
    choose(settings.steps, round_steps(std::min(affordable, enough)));
  }
  const double most_steps = settings.steps.value_or(std::llround(affordable));
  return settings.time ? std::min(affordable, most_steps) : most_steps;
}

// Adapters start at zero, and take steps ten times or more those of whole matrices. Labels are soon overfitted.
double adapter_rate(const nn::Config& model) {
  return two_digits(std::min(0.003, (model.head == nn::HeadKind::next_token ? 0.576 : 0.2) / model.width));
}

}  // namespace

Plan make_plan(const Start& start, const Defaults& defaults, const LoopOptions& options, Observer& observer) {
  Settings given = start.settings;
  choose(given.recipe, "classic");
  choose(given.seed, kDefaultSeed);
  // On the few tokens of fine-tuning, Muon would cost more than the gradients.
  const std::string optimizer =
      choose(given.optimizer, given.is_modern() && !defaults.is_pretrained && !given.has_adapters() ? "muon" : "adamw");

  const double work = affordable_work(given, options, defaults.work);
  Settings settings = with_size(given, defaults.sizes.front());
  for (const Size& size : std::span(defaults.sizes).subspan(1)) {
    const Settings sized = with_size(given, size);
    if (defaults.can_feed(with_settings(start.config, sized), work)) settings = sized;
  }

  Load load = defaults.load(settings, work);
  if (settings.has_adapters()) load.work_per_example *= 0.7;  // frozen weights need no gradients
  choose(settings.accumulate, settings.has_adapters() ? parts_with_adapters(load.batch, load.tokens_per_example) : 1);
  if (settings.is_modern()) end_when_learned(settings, load, work, observer);
  const double steps = choose_length(settings, load, work, observer);

  const Tuning tuning = defaults.tune(settings, load, steps / (static_cast<double>(load.examples) / load.batch));
  if (settings.has_adapters() && optimizer != "sgd") choose(settings.lr, adapter_rate(start.config));
  choose(settings.lr, two_digits(tuning.learning_rate));
  choose(settings.dropout, tuning.dropout);
  choose(settings.weight_decay, optimizer == "adamw" || optimizer == "muon" ? tuning.weight_decay : 0);
  choose(settings.warmup, tuning.warmup.value_or(round_steps(std::min(steps / 10, 100 + steps / 100))));
  // At most twenty validations, which take at most a twentieth of the time.
  const int64_t sample = std::min(load.valid_tokens, validation_sample(!traits_of(start.config.head).scores_tokens));
  const double validation_steps = sample / 3.0 / (load.batch * load.tokens_per_example);
  if (settings.folds) choose(settings.valid_every, settings.steps.value_or(1));
  choose(settings.valid_every, round_steps(std::max({steps / 20, 20 * validation_steps, 10.0})));

  Plan plan = plan_of({settings, start.tokenizer, start.config});
  plan.expected_steps = steps;
  if (!given.steps && !given.epochs && !given.time) plan.advice = tuning.advice;
  return plan;
}

Plan plan_of(const Start& start) {
  const Settings& flags = start.settings;
  return {.model = with_settings(start.config, flags),
          .context = flags.context.value_or(1),
          .batch = flags.batch.value_or(1),
          .seed = static_cast<uint64_t>(flags.seed.value_or(kDefaultSeed)),
          .short_windows = flags.short_windows.value_or(0),
          .token_dropout = flags.token_dropout.value_or(0),
          .label_smoothing = flags.label_smoothing.value_or(0),
          .adversarial = flags.adversarial.value_or(0),
          .balances_classes = flags.class_weights == "balanced",
          .freezes_body = flags.freeze,
          .starts_fresh = !flags.from,
          .takes_modern_steps = takes_modern_steps(flags),
          .advice = {},
          .flags = flags};
}

double two_digits(double number) {
  const double shift = std::floor(std::log10(number)) - 1;
  const double unit = std::round(std::pow(10, std::abs(shift)));
  return shift < 0 ? std::round(number * unit) / unit : std::round(number / unit) * unit;
}

data::Tokenizer train_tokenizer(const Settings& settings, std::string_view text, data::TokenizerOptions options) {
  using enum data::TokenizerMethod;
  options.method = settings.tokenizer == "char" ? characters : settings.tokenizer == "wordpiece" ? wordpiece : bpe;
  options.size = settings.vocab.value_or(options.size);
  return data::Tokenizer::train(text, options);
}

int64_t choose_batch(Settings& settings, Load& load, int64_t wanted) {
  return load.batch =
             choose(settings.batch, std::max(settings.accumulate.value_or(1), std::min(load.examples, wanted)));
}

Settings with_size(Settings settings, const Size& size) {
  const int64_t unit = 8 * settings.heads.value_or(1);
  choose(settings.layers, size.layers);
  const int64_t width = choose(settings.width, std::max<int64_t>(1, size.width / unit) * unit);
  choose(settings.heads, heads_for(width, size.head_size, settings.positions == "rotary" ? 2 : 1));
  return settings;
}

bool takes_modern_steps(const Settings& settings) { return settings.is_modern() && settings.optimizer == "muon"; }

double modern_rate(const Settings& settings, const Load& load, double epochs) {
  const double width = settings.width.value_or(1), steps = epochs * load.examples / load.batch;
  const double rate = std::min(0.02, 0.125 / std::sqrt(width) * std::pow(std::max(steps, 300.0) / 500, -0.15));
  return two_digits(rate * (settings.norm == "post" ? 0.5 : 1) * (settings.from ? 0.3 : 1));
}

double least_batch_tokens(const Settings& settings) {
  return takes_modern_steps(settings) ? 8.0 * settings.width.value_or(1) : 0;
}

}  // namespace heed::train
