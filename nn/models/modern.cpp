#include <heed/nn/models/modern.h>

namespace heed::nn {

template <typename Config>
static Config with_modern_blocks(Config config) {
  config.norm = Norm::pre;
  config.gated = true;
  config.activation = Activation::silu;
  config.zero_outputs = true;
  return config;
}

Gpt2Config modern(Gpt2Config config) {
  config.positions = Positions::rotary;
  config.norm_kind = NormKind::rms;
  config.bias = false;
  return with_modern_blocks(std::move(config));
}

BertConfig modern(BertConfig config) {
  config.family = BertFamily::modernbert;
  config.positions = Positions::rotary;
  config.norm_kind = NormKind::unshifted;
  config.norm_epsilon = 1e-5;
  config.bias = false;
  config.segments = 0;
  return with_modern_blocks(std::move(config));
}

T5Config modern(T5Config config) { return with_modern_blocks(std::move(config)); }

}  // namespace heed::nn
