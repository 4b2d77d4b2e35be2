// A model as published starts from noise, and has billions of words in which to find out the plainest things. A small
// one with a few thousand sentences does better if it starts out knowing some. All these weights are trained like any
// other.
#pragma once

#include <heed/apps/train/linear/token_votes.h>
#include <heed/nn/models/model.h>

namespace heed::train {

// First values for some of a fresh BERT's parameters.
NamedTensors initial_weights(const nn::Config& config, uint64_t seed);

// Changes those of a classifier so that it is the linear model of `votes`, but for the scale of its logits. The last
// channels of a token's vector hold its votes, [CLS] takes their mean in the last layer, and the head reads that.
void start_from_votes(const nn::Config& config, const TokenVotes& votes, uint64_t seed, NamedTensors& weights);
Tensor votes_as_vectors(const Tensor& votes, int64_t width);  // [tokens, channels] to [tokens, width]

// For a fresh decoder with learned positions, or with biases and rotary ones: its n-th head starts by looking n tokens
// back.
NamedTensors looking_back(const nn::Config& config, uint64_t seed);
// For a fresh decoder: its last layer starts by passing on what it attends to, which a tied table then scores highest.
// Its tokens' vectors start long enough to be told apart there.
void start_by_copying(nn::Config& config, NamedTensors& weights);

Tensor identity(int64_t size);

}  // namespace heed::train
