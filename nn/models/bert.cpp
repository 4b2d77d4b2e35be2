#include <heed/autograd/ops.h>
#include <heed/nn/detail/blocks.h>
#include <heed/nn/detail/config_checks.h>
#include <heed/nn/models/bert.h>

#include <cmath>

namespace heed::nn {

namespace {

constexpr double kBertStd = 0.02;  // of the first weights

int64_t label_count(const BertConfig& config) {
  if (config.labels.size() < 2) fail("BERT: expected two labels or more, got {}", config.labels.size());
  return std::ssize(config.labels);
}

// RoBERTa does not count pad tokens, and puts them all at the place before its first.
Tensor places_of(const Tokens& text, const BertConfig& config) {
  std::vector<int32_t> places = text.sequences.positions();
  if (!config.is_roberta()) return tensor(places);
  const std::vector<int32_t> ids = text.ids.to_vector<int32_t>();
  int32_t next = 0;
  for (size_t i = 0; i < places.size(); ++i) {
    if (places[i] == 0) next = config.first_place();
    places[i] = ids.at(i) == config.pad_token ? config.pad_token : next++;
  }
  return tensor(places);
}

BlockConfig bert_blocks(const BertConfig& config, DType dtype) {
  BlockConfig blocks = detail::blocks_of(config);
  blocks.norm_kind = config.norm_kind;
  blocks.bias = config.bias;
  blocks.attention_dropout = config.attention_dropout.value_or(config.dropout);
  blocks.drops_attention_output = config.family != BertFamily::distilbert;
  if (config.zero_outputs) blocks.output_init_std = blocks.down_init_std = 0;
  if (config.positions == Positions::rotary)
    blocks.angles = Angles(config.context, config.width / config.heads, config.rotary_base, dtype);
  return blocks;
}

LayerNorm bert_norm(const Builder& at, const BertConfig& config) {
  return {at, config.width, config.norm_epsilon, config.norm_kind};
}

// The layer that a head starts with.
Linear head_layer(const Builder& at, const BertConfig& config, Activation activation) {
  if (config.is_modernbert()) activation = Activation::gelu;
  return {at, config.width, config.width, {.bias = config.bias, .activation = activation}};
}

Tensor rows_with_target(const Tensor& targets) {
  const std::vector<int32_t> ids = targets.to_vector<int32_t>();
  std::vector<int32_t> rows;
  for (int32_t row = 0; row < std::ssize(ids); ++row) {
    if (ids[row] != kNoTarget) rows.push_back(row);
  }
  return tensor(rows);
}

}  // namespace

Bert::Bert(const BertConfig& config, const Builder& at)
    : Module(at),
      config_(detail::checked("BERT", config)),
      tokens_(at / "tokens", config.vocabulary, config.width, kBertStd, config.pad_token),
      segments_(config.segments > 0 ? std::optional(Embedding(at / "segments", config.segments, config.width))
                                    : std::nullopt),
      positions_(at / "positions", config.positions, config.first_place() + config.context, config.width, kBertStd,
                 config.first_place() - 1),
      embedding_norm_(bert_norm(at / "embedding_norm", config)),
      dropout_(at / "dropout", config.dropout) {
  BlockConfig blocks = bert_blocks(config, at.dtype());
  for (int64_t i = 0; i < config.layers; ++i) {
    blocks.norms_attention = config.norms_attention_of(i);
    layers_.emplace_back(at / "layers" / i, blocks);
  }
  if (config.norm == Norm::pre) final_norm_ = bert_norm(at / "final_norm", config);
}

// A token starts as the sum of what it is, where it stands, and which text of a pair it belongs to.
Tensor Bert::start(const Tokens& text) const {
  detail::check_fits("BERT", text.sequences.longest(), config_.context);
  const PackedRows rows(text.sequences);
  const Tensor segments = text.segments ? text.segments : zeros(text.ids.shape(), DType::i32);
  Tensor x = positions_(tokens_(text.ids), places_of(text, config_));
  if (segments_) x = x + (*segments_)(segments);
  return dropout_(embedding_norm_(x));
}

Tensor Bert::forward(const Tokens& text) const {
  Tensor x = start(text);
  for (const TransformerLayer& layer : layers_) x = layer(x, text.sequences, Mask::bidirectional);
  return final_norm_ ? (*final_norm_)(x) : x;
}

// A shortcut to first_rows(forward()): nothing reads the other tokens after the last layer.
Tensor Bert::first_tokens(const Tokens& text) const {
  const InModule scope(path());
  Tensor x = start(text);
  for (size_t i = 0; i + 1 < layers_.size(); ++i) x = layers_[i](x, text.sequences, Mask::bidirectional);
  x = layers_.back().first_tokens(x, text.sequences);
  return final_norm_ ? (*final_norm_)(x) : x;
}

Tensor Bert::embed(const Tokens& text, Pooling pooling) const {
  if (pooling == Pooling::first)
    return mode() == Mode::fused ? first_tokens(text) : first_rows((*this)(text), text.sequences);
  const Tensor padded = pad((*this)(text), text.sequences);  // [texts, longest, width]
  const Tensor is_token = pad(ones({text.sequences.tokens(), 1}), text.sequences);
  if (pooling == Pooling::max) return max(where(is_token > 0, padded, -INFINITY), 1);
  return sum(padded, 1) / maximum(sum(is_token, 1), 1);
}

BertMaskedLm::BertMaskedLm(const BertConfig& config, const Builder& at)
    : Module(at),
      body_(config, at / "bert"),
      transform_(head_layer(at / "predictions" / "transform", config,
                            config.is_roberta() ? Activation::gelu : config.activation)),
      norm_(bert_norm(at / "predictions" / "norm", config)),
      bias_((at / "predictions").parameter("bias", {config.vocabulary}, {.mean = 0})) {}

Tensor BertMaskedLm::forward(const Tokens& text) const {
  return body_.tokens().logits(norm_(transform_(body_(text))), bias_);
}

Tensor BertMaskedLm::forward(const Tokens& text, const Tensor& rows) const {
  return body_.tokens().logits(norm_(transform_(lookup(body_(text), rows))), bias_);
}

// Only one token in seven has a target, and the head runs on those alone.
Tensor BertMaskedLm::loss(const Tokens& text, const Tensor& targets) const {
  if (targets.shape() != text.ids.shape())
    fail("BERT: expected {} targets, one for each id, got {}", text.ids.size(), targets.size());
  const Tensor rows = rows_with_target(targets);
  return body_.tokens().loss(norm_(transform_(lookup(body_(text), rows))), lookup(targets, rows), bias_);
}

BertClassifier::BertClassifier(const BertConfig& config, const Builder& at)
    : Module(at),
      body_(config, at / "bert"),
      pooler_(head_layer(at / "pooler", config,
                         config.family == BertFamily::distilbert ? Activation::relu : Activation::tanh)),
      pooler_norm_(config.is_modernbert() ? std::optional(bert_norm(at / "pooler_norm", config)) : std::nullopt),
      dropout_(at / "dropout", config.head_dropout.value_or(config.dropout)),
      classifier_(at / "classifier", config.width, label_count(config)) {
  if (config.is_roberta()) pooler_dropout_.emplace(at / "pooler_dropout", config.head_dropout.value_or(config.dropout));
}

Tensor BertClassifier::forward(const Tokens& text) const { return head(body_.embed(text, Pooling::first)); }

Tensor BertClassifier::head(const Tensor& first) const {
  const Tensor pooled = pooler_(pooler_dropout_ ? (*pooler_dropout_)(first) : first);
  return classifier_(dropout_(pooler_norm_ ? (*pooler_norm_)(pooled) : pooled));
}

BertTagger::BertTagger(const BertConfig& config, const Builder& at)
    : Module(at),
      body_(config, at / "bert"),
      transform_(config.is_modernbert()
                     ? std::optional(head_layer(at / "predictions" / "transform", config, Activation::gelu))
                     : std::nullopt),
      norm_(config.is_modernbert() ? std::optional(bert_norm(at / "predictions" / "norm", config)) : std::nullopt),
      dropout_(at / "dropout", config.head_dropout.value_or(config.dropout)),
      classifier_(at / "classifier", config.width, label_count(config)) {}

Tensor BertTagger::forward(const Tokens& text) const { return head(body_(text), text.sequences); }

Tensor BertTagger::head(const Tensor& vectors, const Sequences& sequences) const {
  const PackedRows rows(sequences);
  return classifier_(dropout_(transform_ && norm_ ? (*norm_)((*transform_)(vectors)) : vectors));
}

}  // namespace heed::nn
