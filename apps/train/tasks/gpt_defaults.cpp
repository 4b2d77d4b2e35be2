#include <heed/apps/train/tasks/defaults.h>
#include <heed/autograd/translation.h>

#include <algorithm>
#include <cmath>

namespace heed::train {
namespace {

constexpr double kUsualWork = 9e12;  // floating-point operations: a minute or so on two cores
constexpr int64_t kUsualContext = 64;
constexpr double kMostEpochs = 45;
constexpr double kManyEpochs = 10;  // from here on, a run must be kept from overfitting

// A model is too large if the run would show it only a few tokens for each parameter, or if it has so many for each
// token of the text that it would overfit.
bool text_can_feed(const nn::Config& model, const TokenCounts& tokens, double work, int64_t window, bool is_modern) {
  const double seen = work / work_per_token(model, window / 2.0, 1) - tokens.valid / 3.0;
  return seen >= (is_modern ? (model.layers == 1 ? 3 : 6) * layer_parameters(model) : 3 * all_parameters(model)) &&
         all_parameters(model) <= (is_modern ? 6.0 : 12.0) * tokens.train;
}

// Wide models, post-norm, weights that have learned something and long runs all want smaller steps. Half as much again
// would end a little lower, but such a run is chaotic: rounding alone then moves its last loss by 0.02.
double classic_rate(const Settings& settings, double epochs) {
  const double adam = std::min(0.006, 0.26 / settings.width.value_or(1)) * (settings.norm == "post" ? 0.6 : 1);
  return (settings.optimizer == "sgd" ? 0.2 : adam) * (settings.from ? 0.4 : epochs >= kManyEpochs ? 0.77 : 1);
}

// Only in such documents can a small model learn to keep to what their start has said.
bool has_short_documents(const TokenCounts& tokens) {
  return tokens.document > kUsualContext && tokens.document <= 4 * kUsualContext;
}

// A short context is learned from fewer examples.
int64_t usual_context(const Start& start, const TokenCounts& tokens) {
  if (start.has_context()) return start.config.context;
  if (has_short_documents(tokens)) return (tokens.document + 15) / 16 * 16;
  return std::clamp<int64_t>(tokens.train / 2, 1, tokens.train < 100'000 ? 48 : kUsualContext);
}

// The text in windows of the context, which a short one cannot fill.
Load in_windows(const Start& start, Settings& settings, const TokenCounts& tokens, Observer& observer) {
  const int64_t context = settings.context.value_or(1), window = std::min(context, tokens.train - 1);
  // The names of the document before would only mislead. Other windows are for writing on past the context.
  if (has_short_documents(tokens) && context >= tokens.document) choose(settings.aligned_windows, 0.8);
  if (settings.is_modern() && !is_pretrained_writer(start))
    choose(settings.short_windows, window >= 128 && !settings.aligned_windows ? 0.8 : 0);
  if (window < context) {
    observer.warned(
        tr("the training text has {} tokens, so only the first {} positions of the context of {} are trained",
           tokens.train, window, context));
  }
  const double seen = window * (1 - 0.75 * (settings.is_modern() ? settings.short_windows.value_or(0) : 0)) / 2;
  const double work = work_per_token(with_settings(start.config, settings), seen, 1) * window;
  return {(tokens.train - 1) / window, static_cast<double>(window), work, tokens.valid, kMostEpochs};
}

Tuning tune_classic(const Settings& settings, double epochs) {
  // A small model is held back better by weight decay: dropout slows it, and blurs what attention counts,
  // such as the words in a line of verse.
  const double enough = settings.width > 128 ? kManyEpochs : 5 * kManyEpochs;
  const double dropout = epochs < enough ? 0 : epochs < 3 * enough ? 0.1 : 0.2;
  return Tuning{classic_rate(settings, epochs), dropout, epochs >= kManyEpochs ? 1 : 0.1};
}

Defaults classic_defaults(const Start& start, const TokenCounts& tokens, Observer& observer) {
  const int64_t context = start.settings.context.value_or(usual_context(start, tokens));
  const std::vector<Size> sizes{{1, 32},  {2, 32},  {2, 64},  {2, 96},  {3, 96},  {3, 128},
                                {4, 128}, {4, 192}, {6, 256}, {6, 384}, {8, 512}, {12, 768}};
  const auto can_feed = [&, context](nn::Config model, double work) {
    if (!start.has_context()) model.context = context;
    return text_can_feed(model, tokens, work, std::min(context, tokens.train - 1), false);
  };
  const auto load_of = [&, context](Settings& settings, double work) {
    settings.context = context;
    Load load = in_windows(start, settings, tokens, observer);
    // Many small steps learn more than a few large ones, down to the size at which the processor runs idle.
    const double seen = std::min(work / load.work_per_example * load.tokens_per_example, kMostEpochs * tokens.train);
    choose_batch(settings, load, std::llround(std::clamp(seen / 4000, 512.0, 8192.0) / load.tokens_per_example));
    return load;
  };
  const auto tune = [&](const Settings& settings, const Load& /*load*/, double epochs) {
    return tune_classic(settings, epochs * (1 - copying_share(settings, tokens)));  // swapped text is always new
  };
  return {.work = kUsualWork, .sizes = sizes, .can_feed = can_feed, .load = load_of, .tune = tune};
}

Defaults modern_defaults(const Start& start, const TokenCounts& tokens, Observer& observer) {
  const int64_t widest_window = std::max(start.settings.context.value_or(start.config.context), kUsualContext);
  const std::vector<Size> sizes{{1, 32, 16}, {1, 48, 16}, {1, 64, 16}, {2, 64, 16}, {3, 64, 16}, {4, 64, 16},
                                {4, 80, 16}, {4, 96, 16}, {4, 128},    {5, 160},    {5, 192},    {6, 256},
                                {6, 320},    {8, 384},    {8, 512},    {12, 768}};
  const auto can_feed = [&, widest_window](const nn::Config& model, double work) {
    return text_can_feed(model, tokens, work, widest_window, true);
  };
  const auto load_of = [&](Settings& settings, double work) {
    const double token_work = work_per_token(with_settings(start.config, settings), kUsualContext, 1);
    const double seen = std::min(work / token_work, kMostEpochs * tokens.train);
    // Only a long run on a long text learns to use what lies far back.
    const double useful = start.has_context() || has_short_documents(tokens)
                              ? 0
                              : std::min(std::sqrt(seen) / 8, std::sqrt(tokens.train) / 3);
    choose(settings.context, useful < 90 ? usual_context(start, tokens) : useful < 180 ? 128 : 256);
    Load load = in_windows(start, settings, tokens, observer);
    // The batch grows slowly with the run, and leaves a very short one 200 steps.
    const double wanted = std::clamp(std::min(1024 * std::pow(seen / 5e5, 0.3), seen / 200), 256.0, 8192.0);
    // Two threads share the sums over a multiple of 512 tokens best.
    const double batch_tokens = wanted < 512 ? wanted : 512 * std::round(wanted / 512);
    choose_batch(settings, load, std::llround(batch_tokens / load.tokens_per_example));
    return load;
  };
  const auto tune = [&](const Settings& settings, const Load& load, double epochs) {
    // How far the run could overfit. Weight decay holds it back at less cost than dropout.
    const double rote = epochs * std::sqrt(all_parameters(with_settings(start.config, settings)) / tokens.train);
    const double dropout = rote < 10 ? 0 : rote < 20 ? 0.05 : rote < 40 ? 0.1 : 0.2;
    return Tuning{takes_modern_steps(settings) ? modern_rate(settings, load, epochs) : classic_rate(settings, epochs),
                  dropout, two_digits(std::clamp(rote / 30, 0.05, 1.0))};
  };
  return {.work = kUsualWork, .sizes = sizes, .can_feed = can_feed, .load = load_of, .tune = tune};
}

}  // namespace

double copying_share(const Settings& settings, const TokenCounts& tokens) {
  return settings.aligned_windows > 0.0 && tokens.are_words ? 0.6 : 0;
}

nn::Config modern_for_text(nn::Config config, const TokenCounts& tokens) {
  constexpr int64_t kUsesOfToken = 300;  // in the mean. With fewer, a second table would only be learned by rote
  config.tied = tokens.train < kUsesOfToken * config.vocabulary;
  if (!config.tied) config.table_init_std = 0.1;
  config.bias = true;  // for looking_back()
  config.rotary_base = 2000;
  return config;
}

Defaults gpt_defaults(const Start& start, const TokenCounts& tokens, Observer& observer) {
  if (!is_pretrained_writer(start))
    return (start.settings.is_modern() ? modern_defaults : classic_defaults)(start, tokens, observer);
  return tuning_defaults(start, [&](Settings& settings) {
    choose(settings.context, std::min(start.config.context, kTunedContext));
    return in_windows(start, settings, tokens, observer);
  });
}

}  // namespace heed::train
