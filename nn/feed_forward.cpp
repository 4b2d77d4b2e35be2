#include <heed/nn/feed_forward.h>

namespace heed::nn {

FeedForward::FeedForward(const Builder& at, const BlockConfig& config)
    : Module(at),
      up_(at / "up", config.width, config.hidden, {.activation = config.activation, .init_std = config.init_std}),
      down_(at / "down", config.hidden, config.width, {.init_std = config.output_init_std}) {}

Tensor FeedForward::forward(const Tensor& x) const { return down_(up_(x)); }

}  // namespace heed::nn
