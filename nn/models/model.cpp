#include <heed/autograd/error.h>
#include <heed/autograd/ops.h>
#include <heed/autograd/print.h>
#include <heed/nn/models/bert.h>
#include <heed/nn/models/gpt2.h>
#include <heed/nn/models/model.h>
#include <heed/nn/models/t5.h>

#include <cmath>

namespace heed::nn {

static std::shared_ptr<const Body> make_body(const Config& config, const Builder& at) {
  config.check();
  if (config.body() == BodyKind::encoder) return std::make_shared<Encoder>(at / "bert", config);
  if (config.body() == BodyKind::decoder) return std::make_shared<Decoder>(at, config);
  return std::make_shared<EncoderDecoder>(at, config);
}

// Under LoRA a head with labels trains whole, and one that scores tokens is frozen.
static Builder place_of_head(const Config& config, const Builder& at) {
  return traits_of(config.head).scores_tokens ? at.head() : at.head().with_lora({});
}

Model::Model(const Config& config, const Builder& at)
    : Module(at), body_(make_body(config, at)), head_(place_of_head(config, at), config, body_->tokens()) {}

Tensor Model::forward(const Tensor& ids) const {
  Tensor logits = forward(tokens_of(ids));
  if (traits_of(config().head).answers_per_text) return logits;
  Shape shape = ids.shape();
  shape.push_back(logits.shape(1));
  return reshape(logits, shape);
}

Tensor Model::forward(const Tokens& text, const Tokens& written) const {
  return answer(read(text, written), text.sequences);
}

Tensor Model::read(const Tokens& text, const Tokens& written) const {
  if (!traits_of(config().head).answers_per_text) return body_->read(text, written);
  if (config().classifies_by_mean) return embed(text, Pooling::mean);
  // To classify, both halves of an encoder-decoder read the text.
  const bool rereads = config().body() == BodyKind::encoder_decoder && !written.ids;
  return body_->summarize(text, rereads ? shifted_right(text, config().start_token) : written);
}

Tensor Model::answer(const Tensor& vectors, const Sequences& sequences) const {
  std::optional<PackedRows> rows;  // for the head's dropout
  if (!traits_of(config().head).answers_per_text) rows.emplace(sequences);
  return head_(vectors);
}

Tensor Model::logits_at(const Tokens& text, const Tensor& rows) const { return head_(lookup(read(text), rows)); }

Tensor Model::loss(const Tensor& ids, const Tensor& targets) const {
  if (ids.shape() != targets.shape() && !traits_of(config().head).answers_per_text)
    fail("expected targets {}, one for each id, got {}", to_string(ids.shape()), to_string(targets.shape()));
  return loss(tokens_of(ids), config().problem == ProblemType::single ? reshape(targets, {-1}) : targets);
}

Tensor Model::loss(const Tokens& text, const Tokens& written, const Tensor& targets) const {
  if (!traits_of(config().head).scores_tokens) return loss_for(config().problem, forward(text, written), targets);
  if (config().head == HeadKind::next_token) return head_.loss(read(text, written), targets);

  // Only one token in seven is masked, and the head runs on those alone.
  if (targets.shape() != text.ids.shape())
    fail("expected {} targets, one for each id, got {}", text.ids.size(), targets.size());
  const std::vector<int32_t> wanted = targets.to_vector<int32_t>();
  std::vector<int32_t> masked;
  for (int32_t row = 0; row < std::ssize(wanted); ++row)
    if (wanted[row] != kNoTarget) masked.push_back(row);
  const Tensor rows = tensor(masked);
  return head_.loss(lookup(read(text), rows), lookup(targets, rows));
}

Tensor Model::embed(const Tokens& text, Pooling pooling) const {
  if (config().body() != BodyKind::encoder) fail("embed: expected an encoder, in which each token sees the whole text");
  if (pooling == Pooling::first) return body_->summarize(text, {});
  const Tensor padded = pad(body_->read(text, {}), text.sequences);  // [texts, longest, width]
  const Tensor is_token = pad(ones({text.sequences.tokens(), 1}), text.sequences);
  if (pooling == Pooling::max) return max(where(is_token > 0, padded, -INFINITY), 1);
  return sum(padded, 1) / maximum(sum(is_token, 1), 1);
}

Tensor Model::next_logits(const Tokens& more, Cache& cache) const {
  const NoGrad no_grad;
  cache.layers.resize(config().decoder_depth());
  std::vector<int32_t> last_rows;
  for (int64_t i = 0; i < more.sequences.count(); ++i)
    if (more.sequences.length(i) > 0) last_rows.push_back(static_cast<int32_t>(more.sequences.start(i + 1) - 1));
  return head_(lookup(body_->read_on(more, cache), tensor(last_rows)));
}

}  // namespace heed::nn
