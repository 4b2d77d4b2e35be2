#include <heed/apps/train/detail/dimensions.h>
#include <heed/apps/train/detail/model_settings.h>
#include <heed/apps/train/detail/picks.h>
#include <heed/apps/train/detail/tasks/gpt_picks.h>
#include <heed/apps/train/detail/tasks/writer_tuning.h>

#include <algorithm>
#include <cmath>

namespace heed::train::detail {
namespace {

constexpr double kUsualWork = 9e12;  // floating-point operations: a minute or so on two cores
constexpr int64_t kUsualContext = 64;
constexpr int64_t kLeastBytesForBpe = 20'000;

constexpr Size kSizes[] = {{1, 32},  {2, 32},  {2, 64},  {2, 96},  {3, 96},  {3, 128},
                           {4, 128}, {4, 192}, {6, 256}, {6, 384}, {8, 512}, {12, 768}};

// A model is too large if the run would show it fewer tokens than this for each parameter,
constexpr double kLeastTokensSeenPerParameter = 3;
// or if it has more parameters than this for each token of the text: it would learn the text by heart.
constexpr double kMostParametersPerToken = 12;
constexpr double kMostEpochs = 45;
constexpr double kManyEpochs = 10;  // from here on, a run must be kept from learning its text by heart

// The largest size that both the work and the text can feed.
Settings with_best_size(const Settings& settings, const nn::Gpt2Config& base, const TokenCounts& tokens, double work,
                        int64_t window) {
  Settings best = with_size(settings, kSizes[0]);
  for (const Size& size : kSizes) {
    const Settings candidate = with_size(settings, size);
    const Dimensions model = dimensions_of(model_config(candidate, base));
    const double parameters = model.parameters();
    const double seen = work / model.work_per_token(window / 2.0, 1) - tokens.valid / 3.0;
    if (seen >= kLeastTokensSeenPerParameter * parameters && parameters <= kMostParametersPerToken * tokens.train) {
      best = candidate;
    }
  }
  return best;
}

// Wide models, norms after the sum, weights that have learned something and long runs all want smaller steps. Half as
// much again would end a little lower, but such a run is chaotic: rounding alone then moves its last loss by 0.02.
double rate_for(const Settings& settings, const nn::Gpt2Config& config, double epochs) {
  const double adam = std::min(0.006, 0.26 / config.width) * (config.norm == nn::Norm::post ? 0.6 : 1);
  const double share = settings.from ? 0.4 : epochs >= kManyEpochs ? 0.77 : 1;
  return two_digits((settings.optimizer == "sgd" ? 0.2 : adam) * share);
}

// A small model is held back better by weight decay: dropout slows it, and blurs what attention counts, such as the
// words in a line of verse.
double dropout_for(const nn::Gpt2Config& config, double epochs) {
  const double enough = config.width > 128 ? kManyEpochs : 5 * kManyEpochs;
  return epochs < enough ? 0 : epochs < 3 * enough ? 0.1 : 0.2;
}

// A short context is learned from fewer examples.
int64_t context_for(int64_t tokens) {
  return std::clamp<int64_t>(tokens / 2, 1, tokens < 100'000 ? 48 : kUsualContext);
}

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
  const bool is_pretrained = is_pretrained_writer(settings, dimensions_of(base));
  if (is_pretrained) pick(settings.context, std::min(base.context, kTunedContext));
  const int64_t context = pick(settings.context, base.context > 0 ? base.context : context_for(tokens.train));
  const int64_t window = std::min(context, tokens.train - 1);
  if (window < context) {
    observer.warned(
        fmt::format("the training text has {} tokens, so only the first {} places of the context of {} "
                    "are trained",
                    tokens.train, window, context));
  }

  const int64_t windows = (tokens.train - 1) / window;
  if (is_pretrained) {
    pick(settings.dropout, base.dropout);
    const double work = dimensions_of(base).work_per_token(window / 2.0, 1) * window;
    pick_writer_tuning(settings, {windows, static_cast<double>(window), work, tokens.valid, kTunedEpochs}, options,
                       observer);
    return;
  }

  const double work = affordable_work(settings, options, kUsualWork);
  settings = with_best_size(settings, base, tokens, work, window);
  const nn::Gpt2Config config = model_config(settings, base);
  const double work_per_token = dimensions_of(config).work_per_token(window / 2.0, 1);

  // Many small steps learn more than a few large ones, down to the size at which the processor runs idle.
  const double batch_tokens =
      std::clamp(std::min(work / work_per_token, kMostEpochs * tokens.train) / 4000, 512.0, 8192.0);
  pick(settings.batch,
       std::max(settings.accumulate.value_or(1), std::min<int64_t>(windows, std::llround(batch_tokens / window))));

  const Load load{windows, static_cast<double>(window), work_per_token * window, tokens.valid, kMostEpochs};
  const double epochs = pick_length(settings, load, work, observer);
  pick_optimizer(settings, epochs >= kManyEpochs ? 1 : 0.1);
  pick(settings.dropout, dropout_for(config, epochs));
  pick(settings.lr, rate_for(settings, config, epochs));
}

}  // namespace heed::train::detail
