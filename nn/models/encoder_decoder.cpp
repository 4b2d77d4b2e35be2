#include <heed/autograd/ops.h>
#include <heed/nn/detail/config_checks.h>
#include <heed/nn/detail/design.h>

#include <algorithm>
#include <cmath>

namespace heed::nn {

namespace {

bool is_t5(const EncoderDecoderConfig& config) { return config.family == EncoderDecoderFamily::t5; }

std::string_view family_name(const EncoderDecoderConfig& config) { return is_t5(config) ? "T5" : "BART"; }

detail::Design design_of(const EncoderDecoderConfig& config, DType dtype) {
  detail::checked(family_name(config), config, /*has_relative_positions=*/is_t5(config));
  detail::Design design = is_t5(config) ? detail::t5_design(config) : detail::bart_design(config);
  if (config.zero_outputs) design.block.output_init_std = design.block.down_init_std = 0;
  const int64_t head_size = config.head_size > 0 ? config.head_size : config.width / config.heads;
  if (config.positions == Positions::rotary)
    design.block.angles = Angles(config.context, head_size, kRotaryBase, dtype);
  return design;
}

void check_length(const EncoderDecoderConfig& config, int64_t tokens) {
  if (detail::has_longest_text(config.positions)) detail::check_fits(family_name(config), tokens, config.context);
}

}  // namespace

template <typename Layer>
EncoderDecoder::Half<Layer>::Half(const Builder& at, const EncoderDecoderConfig& config, const detail::Design& design,
                                  bool is_encoder)
    : first_place(design.first_place),
      positions(at / "positions", config.positions, first_place + config.context, config.width, design.table_std),
      dropout(at / "dropout", config.dropout) {
  const BlockConfig& block = design.block;
  const RelativePositionsOptions relative{is_encoder, config.buckets, config.farthest, block.init_std};
  if (config.positions == Positions::relative) distances.emplace(at / "distances", config.heads, relative);
  if (design.norms_first)
    embedding_norm.emplace(at / "embedding_norm", block.width, block.norm_epsilon, block.norm_kind);
  const int64_t depth = is_encoder || config.decoder_layers < 1 ? config.layers : config.decoder_layers;
  for (int64_t i = 0; i < depth; ++i) layers.emplace_back(at / "layers" / i, block);
  if (!design.norms_first) final_norm.emplace(at / "final_norm", block.width, block.norm_epsilon, block.norm_kind);
}

template <typename Layer>
Tensor EncoderDecoder::Half<Layer>::enter(const Tensor& tokens, const Sequences& sequences, int64_t earlier) const {
  std::vector<int32_t> places = sequences.positions();
  for (int32_t& place : places) place += static_cast<int32_t>(first_place + earlier);
  const Tensor x = positions(tokens, tensor(places));
  return dropout(embedding_norm ? (*embedding_norm)(x) : x);
}

template <typename Layer>
Tensor EncoderDecoder::Half<Layer>::leave(const Tensor& x) const {
  return final_norm ? dropout((*final_norm)(x)) : x;
}

EncoderDecoder::EncoderDecoder(const EncoderDecoderConfig& config, const Builder& at)
    : EncoderDecoder(config, design_of(config, at.dtype()), at) {}

EncoderDecoder::EncoderDecoder(const EncoderDecoderConfig& config, const detail::Design& design, const Builder& at)
    : Module(at),
      config_(config),
      tokens_(at / "tokens", config.vocabulary, config.width, design.table_std, config.pad_token),
      encoder_(at / "encoder", config, design, /*is_encoder=*/true),
      decoder_(at / "decoder", config, design, /*is_encoder=*/false) {
  if (!config.tied) output_.emplace(at / "output", config.vocabulary, config.width, design.output_std);
  if (!config.logits_bias.empty()) logits_bias_ = cast(tensor(config.logits_bias), at.dtype());
}

Tensor EncoderDecoder::embed(const Tensor& ids) const {
  return config_.scales_tokens ? tokens_(ids) * std::sqrt(config_.width) : tokens_(ids);
}

Tensor EncoderDecoder::encode(const Tokens& source) const {
  const int64_t length = source.sequences.longest();
  check_length(config_, length);
  const PackedRows rows(source.sequences);
  const Tensor bias = encoder_.distances ? (*encoder_.distances)(length, length) : Tensor();

  Tensor x = encoder_.enter(embed(source.ids), source.sequences, 0);
  for (const TransformerLayer& layer : encoder_.layers)
    x = layer(x, source.sequences, Mask::bidirectional, nullptr, bias);
  return encoder_.leave(x);
}

Tensor EncoderDecoder::decode(const Tokens& written, const Memory& memory,
                              std::vector<DecoderLayer::Cache>* caches) const {
  const int64_t earlier = caches ? caches->front().own.length() : 0, length = written.sequences.longest();
  check_length(config_, earlier + length);
  const PackedRows rows(written.sequences);
  const Tensor bias = decoder_.distances ? (*decoder_.distances)(length, earlier + length) : Tensor();

  Tensor x = decoder_.enter(embed(written.ids), written.sequences, earlier);
  for (size_t i = 0; i < decoder_.layers.size(); ++i)
    x = decoder_.layers[i](x, written.sequences, memory, caches ? &(*caches)[i] : nullptr, bias);
  x = decoder_.leave(x);
  // The entries of T5's token table have size 1, so without this the logits that it gives would be far too large.
  return config_.scales_output ? x / std::sqrt(config_.width) : x;
}

Tensor EncoderDecoder::read(const Tokens& source, const Tokens& written) const {
  return decode(written, {encode(source), source.sequences, written.sequences});
}

Tensor EncoderDecoder::forward(const Tokens& source, const Tokens& written) const {
  return output().logits(read(source, written), logits_bias_);
}

Tensor EncoderDecoder::loss(const Tokens& source, const Tokens& written, const Tensor& targets) const {
  return output().loss(read(source, written), targets, logits_bias_);
}

EncoderDecoder::Writing EncoderDecoder::start_writing(const Tokens& source) const {
  const NoGrad no_grad;
  Writing writing;
  writing.memory_ = {encode(source), source.sequences, Sequences::uniform(source.sequences.count(), 1)};
  writing.caches_.resize(decoder_.layers.size());
  return writing;
}

Tensor EncoderDecoder::next_logits(const Tensor& latest, Writing& writing) const {
  const NoGrad no_grad;
  const Tokens written{latest, Sequences::uniform(latest.size(), 1)};
  return output().logits(decode(written, writing.memory_, &writing.caches_), logits_bias_);
}

// The memory stays where it is: only which rows read each source changes.
void EncoderDecoder::Writing::keep(const std::vector<int32_t>& targets) {
  const std::span<const int64_t> starts = memory_.readers.offsets();
  std::vector<int64_t> readers(memory_.sources.count());
  int64_t last_source = 0;
  for (const int32_t target : targets) {
    const int64_t source = std::upper_bound(starts.begin(), starts.end(), target) - starts.begin() - 1;
    if (source < last_source || source >= std::ssize(readers))
      fail("keep: target {} does not exist, or is out of the sources' order", target);
    ++readers[last_source = source];
  }
  memory_.readers = Sequences(readers);
  for (DecoderLayer::Cache& cache : caches_) cache.own.keep(targets);
}

}  // namespace heed::nn
