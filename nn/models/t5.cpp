#include <heed/autograd/ops.h>
#include <heed/nn/detail/config_checks.h>
#include <heed/nn/models/t5.h>

#include <algorithm>
#include <cmath>

namespace heed::nn {

namespace {

BlockConfig block_config(const T5Config& config) {
  const int64_t hidden = config.hidden > 0 ? config.hidden : 4 * config.width;
  const double usual_std = 1 / std::sqrt(config.width);  // it keeps a vector's size through a projection
  return {.width = config.width,
          .heads = config.heads,
          .hidden = hidden,
          .activation = config.activation,
          .norm = config.norm,
          .norm_kind = NormKind::rms,
          .norm_epsilon = config.norm_epsilon,
          .bias = false,
          .scale_scores = false,  // the queries start smaller by that factor instead
          .dropout = config.dropout,
          .hidden_dropout = config.dropout,
          .init_std = usual_std,
          .down_init_std = 1 / std::sqrt(hidden),
          .query_init_std = usual_std / std::sqrt(static_cast<double>(config.width) / config.heads)};
}

void check_length(const T5Config& config, int64_t tokens) {
  if (config.positions == Positions::learned || config.positions == Positions::sinusoidal)
    detail::check_fits("T5", tokens, config.context);
}

}  // namespace

template <typename Layer>
T5::Half<Layer>::Half(const Builder& at, const T5Config& config, bool bidirectional)
    : positions(at / "positions", config.positions, config.context, config.width, /*init_std=*/1),
      dropout(at / "dropout", config.dropout),
      final_norm(at / "final_norm", config.width, config.norm_epsilon, NormKind::rms) {
  const RelativePositions::Options relative{bidirectional, config.buckets, config.farthest,
                                            1 / std::sqrt(config.width)};
  if (config.positions == Positions::relative) distances.emplace(at / "distances", config.heads, relative);
  for (int64_t i = 0; i < config.layers; ++i) layers.emplace_back(at / "layers" / i, block_config(config));
}

T5::T5(const T5Config& config, const Builder& at)
    : Module(at),
      config_(detail::checked("T5", config, /*has_relative_positions=*/true)),
      tokens_(at / "tokens", config.vocabulary, config.width, /*init_std=*/1),
      encoder_(at / "encoder", config, /*bidirectional=*/true),
      decoder_(at / "decoder", config, /*bidirectional=*/false) {}

Tensor T5::encode(const Tokens& source) const {
  const int64_t length = source.sequences.longest();
  check_length(config_, length);
  const PackedRows rows(source.sequences);
  const Tensor bias = encoder_.distances ? (*encoder_.distances)(length, length) : Tensor();

  Tensor x = encoder_.dropout(encoder_.positions(tokens_(source.ids), tensor(source.sequences.positions())));
  for (const TransformerLayer& layer : encoder_.layers)
    x = layer(x, source.sequences, Mask::bidirectional, nullptr, bias);
  return encoder_.dropout(encoder_.final_norm(x));
}

Tensor T5::decode(const Tokens& written, const Memory& memory, std::vector<DecoderLayer::Cache>* caches) const {
  const int64_t earlier = caches ? caches->front().own.length() : 0, length = written.sequences.longest();
  check_length(config_, earlier + length);
  const PackedRows rows(written.sequences);
  const Tensor places = tensor(written.sequences.positions()) + static_cast<double>(earlier);
  const Tensor bias = decoder_.distances ? (*decoder_.distances)(length, earlier + length) : Tensor();

  Tensor x = decoder_.dropout(decoder_.positions(tokens_(written.ids), places));
  for (size_t i = 0; i < decoder_.layers.size(); ++i)
    x = decoder_.layers[i](x, written.sequences, memory, caches ? &(*caches)[i] : nullptr, bias);
  // The token table also gives the logits. Its entries have size 1, so without this they would be far too large.
  return decoder_.dropout(decoder_.final_norm(x)) / std::sqrt(config_.width);
}

Tensor T5::forward(const Tokens& source, const Tokens& written) const {
  return tokens_.logits(decode(written, {encode(source), source.sequences, written.sequences}));
}

Tensor T5::loss(const Tokens& source, const Tokens& written, const Tensor& targets) const {
  return tokens_.loss(decode(written, {encode(source), source.sequences, written.sequences}), targets);
}

T5::Writing T5::start_writing(const Tokens& source) const {
  const NoGrad no_grad;
  Writing writing;
  writing.memory_ = {encode(source), source.sequences, Sequences::uniform(source.sequences.count(), 1)};
  writing.caches_.resize(config_.layers);
  return writing;
}

Tensor T5::next_logits(const Tensor& latest, Writing& writing) const {
  const NoGrad no_grad;
  return tokens_.logits(decode({latest, Sequences::uniform(latest.size(), 1)}, writing.memory_, &writing.caches_));
}

// The memory stays where it is: only which rows read each source changes.
void T5::Writing::keep(const std::vector<int32_t>& targets) {
  const std::span<const int64_t> starts = memory_.readers.offsets();
  std::vector<int64_t> readers(memory_.sources.count());
  int64_t last_source = 0;
  for (const int32_t target : targets) {
    const int64_t source = std::upper_bound(starts.begin(), starts.end(), target) - starts.begin() - 1;
    if (source < last_source || source >= std::ssize(readers))
      fail("T5: target {} does not exist, or is out of the sources' order", target);
    ++readers[last_source = source];
  }
  memory_.readers = Sequences(readers);
  for (DecoderLayer::Cache& cache : caches_) cache.own.keep(targets);
}

}  // namespace heed::nn
