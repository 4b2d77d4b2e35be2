#include <heed/nn/feed_forward.h>

namespace heed::nn {

FeedForward::FeedForward(const Builder& at, const BlockConfig& config)
    : Module(at),
      up_(at / "up", config.width, config.hidden,
          {.bias = config.bias, .activation = config.activation, .init_std = config.init_std}),
      dropout_(at / "dropout", config.hidden_dropout),
      down_(at / "down", config.hidden, config.width, {.bias = config.bias, .init_std = config.down_init_std}) {}

Tensor FeedForward::forward(const Tensor& x) const { return down_(dropout_(up_(x))); }

}  // namespace heed::nn
