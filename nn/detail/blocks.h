#pragma once

#include <heed/nn/block_config.h>

namespace heed::nn::detail {

// The blocks of a model, as far as every family's configuration says the same of them.
template <typename Config>
BlockConfig blocks_of(const Config& config) {
  return {.width = config.width,
          .heads = config.heads,
          .hidden = hidden_width(config),
          .activation = config.activation,
          .gated = config.gated,
          .norm = config.norm,
          .norm_epsilon = config.norm_epsilon,
          .dropout = config.dropout};
}

}  // namespace heed::nn::detail
