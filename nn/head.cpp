#include <heed/autograd/ops.h>
#include <heed/nn/families/family.h>
#include <heed/nn/head.h>

#include <cmath>

namespace heed::nn {

Tensor Head::forward(const Tensor& x) const {
  if (table_) return table_->logits(transform(x), token_bias_);
  return labels_ ? (*labels_)(transform(x)) : x;
}

Tensor Head::loss(const Tensor& x, const Tensor& targets) const {
  return table_ ? table_->loss(transform(x), targets, token_bias_) : cross_entropy(forward(x), targets);
}

// BERT's classifier has the dense layer, with tanh, and the last dropout. GPT-2's heads have none of these.
Tensor Head::transform(const Tensor& x) const {
  Tensor h = divisor_ == 1 ? x : x / divisor_;
  if (input_dropout_) h = (*input_dropout_)(h);
  if (dense_) h = (*dense_)(h);
  if (norm_) h = (*norm_)(h);
  return dropout_ ? (*dropout_)(h) : h;
}

static double first_layer_std(Config config) {
  config.context = 1;  // no table of angles is needed for this
  return config.layer_configs(1)[0].init_std;
}

Head::Head(const Builder& at, const Config& config, const Embedding& tokens) : Module(at) {
  if (config.head == HeadKind::none) return;
  const HeadLayout layout = config.family->head(config);
  const HeadPaths paths = head_paths(config.head);
  const int64_t width = config.width;
  if (!layout.dense.empty())
    dense_.emplace(at / paths.dense, width, width,
                   LinearOptions{.bias = layout.dense_bias, .activation = layout.activation});
  if (!layout.norm.empty()) norm_.emplace(at / paths.norm, width, config.norm_epsilon, config.norm_kind);

  if (!traits_of(config.head).scores_tokens) {
    const double rate = config.head_dropout.value_or(config.dropout);
    if (layout.drops_input) input_dropout_.emplace(at / "pooler_dropout", rate);
    if (layout.drops_output) dropout_.emplace(at / "dropout", rate);
    labels_.emplace(at / "classifier", width, std::ssize(config.labels), LinearOptions{.bias = layout.label_bias});
    return;
  }
  // The entries of T5's token table have size 1, so undivided, the logits that it gives would be far too large.
  if (config.scales_output) divisor_ = std::sqrt(width);
  table_ = tokens;
  if (!config.tied) {
    const double init_std = config.scales_output ? config.table_init_std : first_layer_std(config);
    table_.emplace(at / "output", config.vocabulary, width, init_std);
  }
  if (!config.logits_bias.empty()) token_bias_ = cast(tensor(config.logits_bias), at.dtype());
  if (!layout.token_bias.empty()) token_bias_ = at.parameter("predictions.bias", {config.vocabulary}, {.mean = 0});
}

}  // namespace heed::nn
