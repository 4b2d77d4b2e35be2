#include <heed/autograd/ops.h>
#include <heed/nn/detail/blocks.h>
#include <heed/nn/detail/design.h>
#include <heed/nn/detail/last_rows.h>
#include <heed/nn/models/bart.h>

namespace heed::nn {

EncoderDecoderConfig as_bart(EncoderDecoderConfig config) {
  config.family = EncoderDecoderFamily::bart;
  config.norm = Norm::post;
  config.positions = Positions::learned;
  config.activation = Activation::gelu;
  config.norm_epsilon = 1e-5;
  config.scales_output = false;
  config.pad_token = 1;
  config.start_token = config.end_token = 2;
  return config;
}

detail::Design detail::bart_design(const EncoderDecoderConfig& config) {
  if (config.head_size != 0 || config.gated || config.scales_output)
    fail("BART: head_size, gated and scales_output are for a T5; start from as_bart()");
  BlockConfig blocks = blocks_of(config);
  blocks.attention_dropout = config.attention_dropout;
  blocks.hidden_dropout = config.hidden_dropout;
  return {.block = blocks,
          .norms_first = true,
          .first_place = 2,  // the published tables start with two rows that no text uses
          .table_std = 0.02,
          .output_std = 0.02};
}

BartClassifier::BartClassifier(const EncoderDecoderConfig& config, const Builder& at)
    : Module(at),
      body_(config, at),
      dropout_(at / "dropout", config.classifier_dropout),
      pooler_(at / "pooler", config.width, config.width, {.activation = Activation::tanh}),
      classifier_(at / "classifier", config.width, std::ssize(config.labels)) {}

Tensor BartClassifier::forward(const Tokens& text) const {
  const Tensor ends = detail::last_rows(text, config().pad_token);
  // The decoder reads each text shifted right, behind the start token.
  std::vector<int32_t> shifted = text.ids.to_vector<int32_t>();
  shifted.insert(shifted.begin(), 0);
  shifted.pop_back();
  for (int64_t i = 0; i < text.sequences.count(); ++i) shifted[text.sequences.start(i)] = config().start_token;

  const Tensor vectors = lookup(body_.read(text, {tensor(shifted), text.sequences}), ends);
  return classifier_(dropout_(pooler_(dropout_(vectors))));
}

}  // namespace heed::nn
