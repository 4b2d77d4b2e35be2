#include <heed/autograd/create.h>
#include <heed/autograd/error.h>
#include <heed/nn/models/decoding.h>

#include <limits>

namespace heed::nn {
namespace {

// The part of a growing text that the model can see.
//
// Positions are absolute: every cached key was computed for its place in the window, so the oldest token cannot simply
// drop out. When the window is full, we empty the cache and read the latest three quarters of it again, from position
// 0. That is one pass for each quarter of a context written, where sliding by one token would cost one for each token.
class Window {
 public:
  explicit Window(const Gpt2& model) : model_(model) {}

  // `text` is what it was at the last call, and more.
  std::vector<float> next_logits(const std::vector<int32_t>& text) {
    const int64_t context = model_.config().context, length = std::ssize(text);
    if (length - start_ > context) {
      const int64_t kept = cache_.empty() ? context : context - context / 4;
      start_ = read_ = length - kept;
      cache_.clear();
    }
    const std::vector<int32_t> unread(text.begin() + read_, text.end());
    read_ = length;
    return model_.next_logits(tensor(unread), cache_).to_vector();
  }

 private:
  const Gpt2& model_;
  Gpt2::Cache cache_;  // of the tokens from start_ up to read_
  int64_t start_ = 0;
  int64_t read_ = 0;
};

void check_request(const Gpt2Config& config, std::span<const int32_t> prompt, const GenerationOptions& options) {
  if (options.max_tokens < 0) fail("generate: max_tokens must be at least 0, got {}", options.max_tokens);
  if (prompt.empty() && config.end_token < 0)
    fail("generate: the prompt is empty and the model has no end token to start from. Give at least one token");
  for (const int32_t id : options.banned_tokens)
    if (id < 0 || id >= config.vocabulary)
      fail("generate: banned token {} is not among the model's {} tokens", id, config.vocabulary);
}

}  // namespace

Generation generate(const Gpt2& model, std::span<const int32_t> prompt, const GenerationOptions& options,
                    const std::function<void(int32_t)>& on_token) {
  check_request(model.config(), prompt, options);
  const int32_t end_token = model.config().end_token;
  const Evaluating evaluating(model);

  std::vector<int32_t> text(prompt.begin(), prompt.end());
  if (text.empty()) text.push_back(end_token);
  Window window(model);
  std::vector<int32_t> written;
  for (int64_t step = 0; step < options.max_tokens; ++step) {
    std::vector<float> logits = window.next_logits(text);
    for (const int32_t id : options.banned_tokens) logits[id] = -std::numeric_limits<float>::infinity();
    const int32_t id = sample_token(logits, options.sampling, options.key / step);
    if (id == end_token) return {written, StopReason::end_token};
    text.push_back(id);
    written.push_back(id);
    if (on_token) on_token(id);
    if (options.goes_on && !options.goes_on(id)) return {written, StopReason::caller};
  }
  return {written, StopReason::max_tokens};
}

}  // namespace heed::nn
