#include <heed/apps/train/tasks/defaults.h>
#include <heed/autograd/translation.h>

#include <algorithm>
#include <cmath>

namespace heed::train {
namespace {

constexpr double kUsualPairsWork = 2e13;  // floating-point operations: two or three minutes on two cores
constexpr double kEnoughEpochs = 24;
constexpr double kEnoughSteps = 600;  // attention needs some hundreds to line a target up with its source

Load load_of_pairs(const nn::Config& model, const PairsShape& pairs) {
  const double tokens = pairs.source + pairs.target, read = has_two_halves(model) ? tokens / 2 : tokens;
  return {pairs.examples,     tokens,        read * work_per_token(model, tokens / 2, pairs.target / read),
          pairs.valid_tokens, kEnoughEpochs, kEnoughSteps};
}

// The run must show it 1.2 targets for each parameter. The data allows 25 parameters for each of its own, but a model
// under 400,000 is slow to learn even a few rows.
bool pairs_can_feed(const nn::Config& model, const PairsShape& pairs, double work) {
  const double seen = work / load_of_pairs(model, pairs).work_per_example * pairs.target;
  return all_parameters(model) <= std::min(std::max(4e5, 25 * pairs.examples * pairs.target), seen / 1.2);
}

Tuning tune_pairs(const Settings& settings, const Load& load, double epochs, bool has_encoder) {
  const double adam =
      std::min(0.006, (has_encoder ? 0.4 : 0.3) / settings.width.value_or(1)) * (settings.norm == "post" ? 0.4 : 1);
  const double classic = (settings.optimizer == "sgd" ? 0.2 : adam) * (settings.from ? 0.5 : 1);
  const double steps_per_epoch = static_cast<double>(load.examples) / load.batch;
  Tuning tuning{.learning_rate = takes_modern_steps(settings) ? modern_rate(settings, load, epochs) : classic,
                .dropout = epochs < 6 ? 0 : 0.1,  // it slows learning, and pays only once the rows come round often
                .warmup = std::llround(two_digits(std::clamp(0.08 * epochs * steps_per_epoch, 1.0, 1000.0)))};
  if (2 * epochs <= std::max(load.most_epochs, load.least_steps / steps_per_epoch)) {
    tuning.advice = tr("This run is kept to a few minutes. For a better model, give it more: --epochs {} or --time 900",
                       two_digits(std::ceil(2.5 * epochs)));
  }
  return tuning;
}

}  // namespace

Defaults pairs_defaults(const Start& start, const PairsShape& pairs) {
  if (is_pretrained_writer(start))
    return tuning_defaults(start, [&](Settings& /*settings*/) { return load_of_pairs(start.config, pairs); });

  // A T5 has this many layers in each half. A GPT has twice as many, for the same two jobs.
  const bool has_encoder = has_two_halves(start.config);
  std::vector<Size> sizes{{1, 64}, {2, 64}, {2, 96}, {2, 128}, {3, 128}, {3, 192}, {4, 256}, {6, 384}, {6, 512}};
  for (Size& size : sizes) size.layers *= has_encoder ? 1 : 2;
  return {.work = kUsualPairsWork,
          .sizes = sizes,
          .can_feed = [&](const nn::Config& model, double work) { return pairs_can_feed(model, pairs, work); },
          .load =
              [&](Settings& settings, double work) {
                Load load = load_of_pairs(with_settings(start.config, settings), pairs);
                // Many small steps learn more than a few large ones, down to the size at which the processor runs idle.
                const double seen = std::min(work / load.work_per_example, kEnoughEpochs * pairs.examples);
                const double tokens = std::max(std::clamp(seen * load.tokens_per_example / 4000, 512.0, 8192.0),
                                               least_batch_tokens(settings));
                choose_batch(settings, load, std::llround(std::clamp(tokens / load.tokens_per_example, 4.0, 256.0)));
                return load;
              },
          .tune = [=](const Settings& settings, const Load& load,
                      double epochs) { return tune_pairs(settings, load, epochs, has_encoder); }};
}

bool is_pretrained_writer(const Start& start) {
  return start.settings.from && all_parameters(start.config) >= kPretrainedWriter;
}

// 5e-5 for GPT-2 and 3e-5 for BART-large, which is post-norm. T5's weights are far larger than theirs.
static double tuning_rate(const Settings& settings) {
  if (settings.optimizer == "sgd") return 0.005;
  if (settings.positions == "relative") return 3e-4;
  return (settings.norm == "post" ? 0.031 : 0.0385) / settings.width.value_or(1);
}

Defaults tuning_defaults(const Start& start, const std::function<Load(Settings&)>& load_of) {
  const auto load = [load_of](Settings& settings, double /*work*/) {
    Load data = load_of(settings);
    data.most_epochs = 3, data.least_steps = Load{}.least_steps;
    // With fewer tokens in a step, updating the weights would take as long as finding their gradients.
    choose_batch(settings, data,
                 std::llround(std::clamp(512 / data.tokens_per_example, settings.has_adapters() ? 4.0 : 2.0, 32.0)));
    // Adapters take large steps, and have learned most of what they will after a few hundred.
    if (settings.has_adapters()) data.most_epochs = std::clamp(200.0 * data.batch / data.examples, 1.0, 3.0);
    return data;
  };
  const auto tune = [&](const Settings& settings, const Load& /*load*/, double epochs) {
    const char* advice =
        "This run is kept short, and sees only part of the data. For all of it, give --epochs 1 or more";
    return Tuning{tuning_rate(settings), start.config.dropout, 0.01, {}, epochs < 1 ? advice : ""};
  };
  return {.work = 1.5e14, .is_pretrained = true, .load = load, .tune = tune};  // a quarter of an hour on two cores
}

}  // namespace heed::train
