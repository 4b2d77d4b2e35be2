// A model as published starts from noise, and has billions of words in which to find out the plainest things. A small
// one with a few thousand sentences does better if it starts out knowing some. All these weights are trained like any
// other.
#pragma once

#include <heed/apps/train/tasks/labelled_examples.h>
#include <heed/nn/models/model.h>

namespace heed::train {

// First values for some of a fresh BERT's parameters. `examples` are those that it will be trained on.
NamedTensors initial_weights(const nn::Config& config, const data::Tokenizer& tokenizer,
                             const LabelledExamples& examples, uint64_t seed);

// For a fresh decoder with biases and rotary positions: its n-th head starts by looking n tokens back.
NamedTensors looking_back(const nn::Config& config);

}  // namespace heed::train
