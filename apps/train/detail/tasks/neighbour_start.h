#pragma once

#include <heed/nn/models/checkpoint.h>

namespace heed::train::detail {

// First values for some of a fresh BERT's weights, with which its heads look at the tokens next to each token. From
// noise alone, learning where its neighbours are takes a small model more text than most users have. All these weights
// are trained like any other.
NamedTensors neighbour_start(const nn::BertConfig& config, nn::ModelKind kind, uint64_t seed);

}  // namespace heed::train::detail
