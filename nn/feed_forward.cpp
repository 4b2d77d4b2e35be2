#include <heed/autograd/ops.h>
#include <heed/nn/feed_forward.h>

namespace heed::nn {

static Linear widening(const Builder& at, const BlockConfig& config, Activation activation) {
  return {at,
          config.width,
          config.hidden_width(),
          {.bias = config.bias, .activation = activation, .init_std = config.init_std, .feeds_product = true}};
}

FeedForward::FeedForward(const Builder& at, const BlockConfig& config)
    : Module(at),
      gate_(config.gated ? std::optional(widening(at / "gate", config, config.activation)) : std::nullopt),
      up_(widening(at / "up", config, config.gated ? Activation::none : config.activation)),
      dropout_(at / "dropout", config.hidden_dropout),
      down_(at / "down", config.hidden_width(), config.width, {.bias = config.bias, .init_std = config.down_init_std}) {
}

Tensor FeedForward::forward(const Tensor& x) const {
  Tensor hidden = up_(x);  // [..., hidden]
  if (gate_) hidden = hidden * (*gate_)(x);
  return down_(dropout_(hidden));
}

}  // namespace heed::nn
