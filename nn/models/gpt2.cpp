#include <heed/autograd/error.h>
#include <heed/autograd/ops.h>
#include <heed/autograd/print.h>
#include <heed/nn/detail/blocks.h>
#include <heed/nn/detail/config_checks.h>
#include <heed/nn/detail/last_rows.h>
#include <heed/nn/models/gpt2.h>

#include <cmath>

namespace heed::nn {

namespace {

constexpr double kGptStd = 0.02;  // of the first weights

BlockConfig gpt_blocks(const Gpt2Config& config, DType dtype) {
  BlockConfig blocks = detail::blocks_of(config);
  blocks.norm_kind = config.norm_kind;
  blocks.bias = config.bias;
  if (config.positions == Positions::rotary)
    blocks.angles = Angles(config.context, config.width / config.heads, config.rotary_base, dtype);
  // Each layer adds to the residual stream twice. Starting smaller keeps the sum's size the same at any depth.
  const double output_std = config.zero_outputs ? 0 : blocks.init_std / std::sqrt(2 * config.layers);
  blocks.output_init_std = blocks.down_init_std = output_std;
  // Behind projections of zeros the others can start at a size that passes a vector on, however narrow the model.
  if (config.zero_outputs) blocks.init_std = blocks.query_init_std = 0.7 / std::sqrt(config.width);
  return blocks;
}

double score_scale_of(const Gpt2Config& config, int64_t layer) {
  const double usual_scale = config.scales_scores ? 1 / std::sqrt(static_cast<double>(config.width) / config.heads) : 1;
  return config.scales_by_depth ? usual_scale / (layer + 1) : usual_scale;
}

}  // namespace

Gpt2::Gpt2(const Gpt2Config& config, const Builder& at)
    : Module(at),
      config_(detail::checked("GPT-2", config)),
      tokens_(at / "tokens", config.vocabulary, config.width, kGptStd, config.is_llama() ? config.pad_token : -1),
      positions_(at / "positions", config.positions, config.context, config.width),
      dropout_(at / "dropout", config.dropout) {
  BlockConfig blocks = gpt_blocks(config, at.dtype());
  for (int64_t i = 0; i < config.layers; ++i) {
    blocks.score_scale = score_scale_of(config, i);
    layers_.emplace_back(at / "layers" / i, blocks);
  }
  if (config.norm == Norm::pre)
    final_norm_.emplace(at / "final_norm", config.width, config.norm_epsilon, config.norm_kind);
  if (!config.tied) output_.emplace(at / "output", config.vocabulary, config.width);
}

Tensor Gpt2::read(const Tokens& text, Cache* cache) const {
  const Sequences& sequences = text.sequences;
  const std::vector<int32_t> places = cache ? cache->front().places(sequences) : sequences.positions();
  detail::check_fits("GPT-2", detail::length_to_reach(places), config_.context);
  const PackedRows rows(sequences);

  Tensor x = dropout_(positions_(tokens_(text.ids), tensor(places)));
  for (size_t i = 0; i < layers_.size(); ++i)
    x = layers_[i](x, sequences, Mask::causal, cache ? &(*cache)[i] : nullptr);
  return final_norm_ ? (*final_norm_)(x) : x;
}

Tensor Gpt2::forward(const Tokens& text) const { return output().logits(read(text)); }

Tensor Gpt2::loss(const Tokens& text, const Tensor& targets) const { return output().loss(read(text), targets); }

Tensor Gpt2::next_logits(const Tokens& text, Cache& cache) const {
  const NoGrad no_grad;
  cache.resize(layers_.size());
  std::vector<int32_t> last_rows;
  for (int64_t i = 0; i < text.sequences.count(); ++i)
    if (text.sequences.length(i) > 0) last_rows.push_back(static_cast<int32_t>(text.sequences.start(i + 1) - 1));
  return output().logits(lookup(read(text, &cache), tensor(last_rows)));
}

Tensor Gpt2::next_logits(const Tensor& ids, Cache& cache) const {
  const Tensor logits = next_logits(tokens_of(ids), cache);
  return ids.rank() == 1 ? squeeze(logits, 0) : logits;
}

Tensor Gpt2::forward(const Tensor& ids) const {
  Shape shape = ids.shape();
  shape.push_back(config_.vocabulary);
  return reshape(forward(tokens_of(ids)), shape);
}

Tensor Gpt2::loss(const Tensor& ids, const Tensor& targets) const {
  if (ids.shape() != targets.shape()) {
    fail("GPT-2: expected targets {}, one for each id, got {}", to_string(ids.shape()), to_string(targets.shape()));
  }
  return loss(tokens_of(ids), reshape(targets, {-1}));
}

Gpt2Classifier::Gpt2Classifier(const Gpt2Config& config, const Builder& at)
    : Module(at),
      body_(config, at),
      classifier_(at / "classifier", config.width, std::ssize(config.labels), {.bias = false}) {}

Tensor Gpt2Classifier::forward(const Tokens& text) const {
  return classifier_(lookup(body_.read(text), detail::last_rows(text, config().pad_token)));
}

}  // namespace heed::nn
