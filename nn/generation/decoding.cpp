#include <heed/autograd/error.h>
#include <heed/autograd/kernels/kernels.h>
#include <heed/autograd/ops.h>
#include <heed/nn/generation/drafts.h>

#include <algorithm>
#include <cmath>
#include <numeric>

namespace heed::nn {
namespace {

using Texts = std::vector<std::vector<int32_t>>;

// A batch has enough rows to keep matrix products efficient, and a bounded cache.
constexpr int64_t kMostDrafts = 128;
constexpr int64_t kMostBatchTokens = 8192;
constexpr int64_t kMostCachedNumbers = 1 << 27;

bool keeps_all(const std::vector<int32_t>& parents, int64_t drafts) {
  int32_t expected = 0;
  return std::ssize(parents) == drafts &&
         std::all_of(parents.begin(), parents.end(), [&](int32_t parent) { return parent == expected++; });
}

Texts extended(const Texts& texts, const std::vector<int32_t>& parents, const std::vector<int32_t>& tokens) {
  Texts longer;
  for (size_t i = 0; i < parents.size(); ++i) longer.emplace_back(texts[parents[i]]).push_back(tokens[i]);
  return longer;
}

struct Rereading final : detail::Drafts {
  Rereading(const std::function<Tensor(const Tokens&)>& model, Texts prompts)
      : logits(model), texts(std::move(prompts)) {}

  Tensor next_logits() override {
    const Tokens all = tokens_of(texts);
    return lookup(logits(all), last_tokens(all, /*padding=*/-1));
  }
  void extend(const std::vector<int32_t>& parents, const std::vector<int32_t>& tokens) override {
    texts = extended(texts, parents, tokens);
  }

  const std::function<Tensor(const Tokens&)>& logits;
  Texts texts;
};

// Prompts, growing. The model sees a window of each.
//
// Positions are absolute: every cached key was computed for its place in the window, so the oldest token cannot simply
// drop out. When a window is full, we empty its cache and read the latest three quarters of it again, from position
// 0. That is one pass for each quarter of a context written, where sliding by one token would cost one for each token.
class Continuations final : public detail::Drafts {
 public:
  Continuations(const Model& model, Texts prompts, const GenerationOptions& options)
      : model_(model),
        same_as_alone_(options.same_as_alone),
        read_text_(prompts.size() == 1 ? options.read_text : nullptr),
        windows_(std::move(prompts)) {
    const auto fits = [&](const std::vector<int32_t>& window) { return std::ssize(window) <= model.config().context; };
    if (!std::ranges::all_of(windows_, fits)) return;
    if (read_text_) take_up(std::exchange(*read_text_, {}));
    if (windows_.size() > 1 && !same_as_alone_) read_shared_start();
  }

  void finish() {
    if (!read_text_ || cache_.layers.empty()) return;
    if (windows_.size() > 1) cache_.keep({0});
    windows_[0].resize(cache_.layers[0].own.length(0));
    *read_text_ = {std::move(windows_[0]), std::move(cache_)};
  }

  // Whether `drafts` may be written together, whose prompts have from `shortest` to `longest` tokens.
  static bool fit(const Model& model, const GenerationOptions& options, int64_t drafts, int64_t shortest,
                  int64_t longest) {
    const Config& config = model.config();
    const int64_t narrowest = std::min(config.width, config.hidden_width());
    if (options.same_as_alone && drafts > kernels::rows_summed_as_one(narrowest)) return false;
    const int64_t cached = std::min(longest + std::min(options.max_tokens, config.context), config.context);
    const bool end_together = shortest == longest || options.max_tokens <= options.max_length - longest;
    return end_together && drafts * cached * 2 * config.layers * config.key_width() <= kMostCachedNumbers;
  }

  const Texts& starts() const { return windows_; }  // before any is extended

  Tensor next_logits() override {
    const int64_t context = model_.config().context;
    Texts unread(windows_.size());
    for (int64_t i = 0; i < std::ssize(windows_); ++i) {
      std::vector<int32_t>& window = windows_[i];
      if (std::ssize(window) > context) {
        window.erase(window.begin(), window.end() - (cache_.layers.empty() ? context : context - context / 4));
        for (DecoderLayer::Cache& layer : cache_.layers) layer.own.restart(i);
      }
      unread[i].assign(window.begin() + (cache_.layers.empty() ? 0 : cache_.layers[0].own.length(i)), window.end());
    }
    return same_as_alone_ ? read_as_alone(std::move(unread)) : model_.next_logits(tokens_of(unread), cache_);
  }

  void extend(const std::vector<int32_t>& parents, const std::vector<int32_t>& tokens) override {
    if (!keeps_all(parents, std::ssize(windows_))) cache_.keep(parents);
    windows_ = extended(windows_, parents, tokens);
  }

 private:
  // Of the tokens that `ids` starts with, those that every window does too, and then has one more to read.
  int64_t shared_with(std::span<const int32_t> ids) const {
    for (const std::vector<int32_t>& window : windows_)
      ids = {ids.begin(), std::mismatch(ids.begin(), ids.end(), window.begin(), window.end() - 1).first};
    return std::ssize(ids);
  }

  void take_up(ReadText earlier) {
    cache_ = std::move(earlier.cache);
    for (DecoderLayer::Cache& layer : cache_.layers) layer.own.restart(0, shared_with(earlier.ids));
  }

  void read_shared_start() {
    constexpr int64_t kLeastShared = 8;
    const std::vector<int32_t> start(windows_[0].begin(), windows_[0].begin() + shared_with(windows_[0]));
    if (std::ssize(start) < kLeastShared) return;
    model_.next_logits(tokens_of(Texts{start}), cache_);
    cache_.keep(std::vector<int32_t>(windows_.size(), 0));
  }

  // A matrix product of a few rows sums in one order, and one of many in another. In bf16 that is enough to change a
  // text. So single tokens are read together, and each longer stretch by itself.
  Tensor read_as_alone(Texts unread) {
    std::vector<Tensor> logits;
    std::vector<int32_t> rows(unread.size());  // each draft's, among the logits
    int32_t row = 0;
    for (size_t i = 0; i < unread.size(); ++i) {
      if (unread[i].size() == 1) continue;
      Texts one(unread.size());
      one[i].swap(unread[i]);
      logits.push_back(model_.next_logits(tokens_of(one), cache_));
      rows[i] = row++;
    }
    if (logits.empty()) return model_.next_logits(tokens_of(unread), cache_);
    if (logits.size() < unread.size()) logits.push_back(model_.next_logits(tokens_of(unread), cache_));
    for (size_t i = 0; i < unread.size(); ++i)
      if (!unread[i].empty()) rows[i] = row++;
    return lookup(concat(logits), tensor(rows));
  }

  const Model& model_;
  bool same_as_alone_;
  ReadText* read_text_;
  Texts windows_;
  Cache cache_;
};

// The sources are encoded once. After that, each step reads only the latest token of each target.
class Targets final : public detail::Drafts {
 public:
  Targets(const Model& model, const Texts& sources, const GenerationOptions& options)
      : model_(model),
        cache_(model.body().start(tokens_of(sources))),
        latest_(sources.size(), options.start_token.value_or(model.config().start_token)) {}

  static bool fit(const Model&, const GenerationOptions&, int64_t, int64_t, int64_t) { return true; }

  Texts starts() const { return Texts(latest_.size(), {latest_[0]}); }  // before any is extended
  static void finish() {}

  Tensor next_logits() override {
    return model_.next_logits(tokens_of(tensor(latest_, {std::ssize(latest_), 1})), cache_);
  }

  void extend(const std::vector<int32_t>& parents, const std::vector<int32_t>& tokens) override {
    if (!keeps_all(parents, std::ssize(latest_))) cache_.keep(parents);
    latest_ = tokens;
  }

 private:
  const Model& model_;
  Cache cache_;
  std::vector<int32_t> latest_;
};

int32_t draw_token(std::span<float> logits, std::span<const int32_t> written, const GenerationOptions& options,
                   RandomKey key) {
  constexpr int64_t kMostDraws = 300;
  const int32_t first = sample_token(logits, options.sampling, key);
  if (!options.may_follow || options.sampling.temperature == 0) return first;
  for (int32_t id = first, draws = 1; draws < kMostDraws; id = sample_token(logits, options.sampling, key / draws++)) {
    if (options.may_follow(written, id)) return id;
    logits[id] = -INFINITY;
    if (std::none_of(logits.begin(), logits.end(), [](float logit) { return std::isfinite(logit); })) break;
  }
  return first;
}

// Each text takes one token at a time, and never goes back on it. A text that has ended leaves the batch.
std::vector<Generation> sample_texts(detail::Drafts& drafts, const std::vector<RandomKey>& keys, detail::Rules& rules) {
  const GenerationOptions& options = rules.options();
  std::vector<Generation> texts(keys.size());
  std::vector<int32_t> open(keys.size());  // the text that each draft belongs to
  std::iota(open.begin(), open.end(), 0);
  for (int64_t step = 0; step < rules.max_tokens(); ++step) {
    const Tensor all_logits = drafts.next_logits();
    std::vector<int32_t> parents, tokens, still_open;
    for (int32_t draft = 0; draft < std::ssize(open); ++draft) {
      std::vector<float> logits = slice(all_logits, 0, draft, draft + 1).to_vector();
      Generation& text = texts[open[draft]];
      rules.apply(logits, open[draft], text.ids);
      const int32_t id = draw_token(logits, text.ids, options, keys[open[draft]] / step);
      if (rules.ends(id)) {
        text.stop_reason = rules.reason_for_end(step + 1);
        continue;
      }
      text.ids.push_back(id);
      if (options.goes_on && !options.goes_on(id)) {
        text.stop_reason = StopReason::caller;
        continue;
      }
      parents.push_back(draft);
      tokens.push_back(id);
      still_open.push_back(open[draft]);
    }
    if (parents.empty()) break;
    drafts.extend(parents, tokens);
    open = std::move(still_open);
  }
  return texts;
}

// Inputs of like length share a batch, because their texts tend to end together.
template <typename Batch>
std::vector<Generation> write_in_batches(const Model& model, const Texts& inputs, const GenerationOptions& options,
                                         std::span<const RandomKey> keys) {
  detail::check_options(options, model.config().vocabulary);
  if (!keys.empty() && keys.size() != inputs.size())
    fail("generate: expected a key for each of {} inputs, got {}", inputs.size(), keys.size());
  const Evaluating evaluating(model);
  std::vector<std::pair<int64_t, size_t>> order;  // length and place
  order.reserve(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) order.emplace_back(std::ssize(inputs[i]), i);
  std::sort(order.begin(), order.end());

  std::vector<Generation> all(inputs.size());
  for (size_t first = 0, end = 0; first < order.size(); first = end) {
    Texts batch;
    std::vector<RandomKey> batch_keys;
    for (; end < order.size(); ++end) {
      const auto [length, place] = order[end];
      const int64_t rows = (std::ssize(batch) + 1) * options.beams;
      const bool fits = rows <= kMostDrafts && rows * length <= kMostBatchTokens &&
                        Batch::fit(model, options, rows, order[first].first, length);
      if (!batch.empty() && !fits) break;
      batch.push_back(inputs[place]);
      batch_keys.push_back(keys.empty() ? options.key : keys[place]);
    }
    Batch drafts(model, batch, options);
    detail::Rules rules(options, model.config().end_token, drafts.starts());
    std::vector<Generation> texts =
        options.beams > 1 ? detail::beam_search(drafts, rules) : sample_texts(drafts, batch_keys, rules);
    drafts.finish();
    for (size_t i = first; i < end; ++i) all[order[i].second] = std::move(texts[i - first]);
  }
  return all;
}

}  // namespace

std::vector<Generation> generate_each(const Model& model, const Texts& inputs, const GenerationOptions& options,
                                      std::span<const RandomKey> keys) {
  const Config& config = model.config();
  if (config.head != HeadKind::next_token) fail("generate: this model reads text but does not write it");
  if (config.body() == BodyKind::encoder_decoder) {
    for (const std::vector<int32_t>& source : inputs)
      if (source.empty()) fail("generate: a source is empty. Give at least the end token");
    GenerationOptions fitted = options;
    if (config.has_longest_text()) fitted.max_tokens = std::min(options.max_tokens, config.context);
    return write_in_batches<Targets>(model, inputs, fitted, keys);
  }
  Texts starts = inputs;
  const int32_t begin = options.begin_token.value_or(config.end_token);
  for (std::vector<int32_t>& start : starts) {
    if (start.empty() && begin < 0)
      fail("generate: the prompt is empty and the model has no end token to start from. Give at least one token");
    if (start.empty()) start.push_back(begin);
  }
  return write_in_batches<Continuations>(model, starts, options, keys);
}

Generation generate_uncached(const std::function<Tensor(const Tokens&)>& logits, std::span<const int32_t> prompt,
                             const GenerationOptions& options) {
  if (prompt.empty()) fail("generate: the prompt is empty. Give at least one token");
  const NoGrad no_grad;
  Rereading drafts(logits, {{prompt.begin(), prompt.end()}});
  detail::check_options(options, drafts.next_logits().shape(1));
  detail::Rules rules(options, /*end_token=*/-1, drafts.texts);
  return (options.beams > 1 ? detail::beam_search(drafts, rules) : sample_texts(drafts, {options.key}, rules))[0];
}

Generation generate(const Model& model, std::span<const int32_t> prompt, const GenerationOptions& options,
                    const std::function<void(int32_t)>& on_token) {
  GenerationOptions watched = options;
  watched.goes_on = [&](int32_t id) {
    if (on_token) on_token(id);
    return !options.goes_on || options.goes_on(id);
  };
  Generation text = generate_each(model, {std::vector(prompt.begin(), prompt.end())}, watched)[0];
  // Beam search is certain of no token until it ends.
  if (options.beams > 1 && on_token) std::for_each(text.ids.begin(), text.ids.end(), on_token);
  return text;
}

}  // namespace heed::nn
