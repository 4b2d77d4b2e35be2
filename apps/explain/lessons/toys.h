// The lessons' tiny models, made of the blocks of nn/, and the one trainer that they share.
#pragma once

#include <heed/apps/explain/lessons/corpus.h>
#include <heed/autograd/create.h>
#include <heed/autograd/ops.h>
#include <heed/nn/positions.h>
#include <heed/nn/transformer_layer.h>

namespace heed::explain::lessons {

struct Toy {
  NamedTensors parameters;
  // Ids [lines, words] to logits [lines, words, vocabulary]. An encoder-decoder gives those of the last words only.
  std::function<Tensor(const Tensor&)> logits;
};

// Weights start at the size that keeps a vector's size through a projection. The queries start smaller, so that
// attention starts even, and does not settle on a word before it has heard them all.
nn::BlockConfig toy_block(int64_t heads, int64_t width = 32);

using Layer = std::function<Tensor(const Tensor& x, const Sequences&)>;

struct Design {
  nn::BlockConfig block = toy_block(2);
  int64_t layers = 1;
  nn::Mask mask = nn::Mask::bidirectional;  // of an encoder-decoder, the decoder's
  nn::Positions positions = nn::Positions::learned;
  bool final_norm = false;
  std::function<Layer(const nn::Builder&)> make_layer = {};  // a lesson's own, in place of nn::TransformerLayer
};

// Embeddings, layers, and a linear layer that gives the answers.
Toy make_stack(const Corpus& corpus, const Design& design, uint64_t seed);
// One layer of each half. The encoder reads the first kSourceLength words, and the decoder the others.
Toy make_encoder_decoder(const Corpus& corpus, const Design& design, uint64_t seed);

struct Training {
  int64_t steps = 100;
  double rate = 5e-3;
  int64_t warmup = 10;
  int64_t batch = 32;
  std::function<Lines(const Lines&, RandomKey)> corrupt = {};  // changes each batch before it is read
  std::function<void()> at_each_tenth = {};                    // of the steps
};

// A `corrupt`, for a model with no causal mask: it is shown the words up to some point, and names only the next one.
Lines one_word_at_a_time(const Lines& lines, RandomKey key);

// Adam, at a learning rate that falls to zero. Gives the loss of each step.
std::vector<double> train(const Toy& toy, const Corpus& corpus, const Training& training, uint64_t seed);
Tensor loss_of(const Toy& toy, const Lines& lines);
double accuracy(const Toy& toy, const Lines& lines);  // the share of the answers that it gets right

// The words [lines, target words] that it writes after "source =", each time reading its own earlier ones. They are the
// likeliest, or drawn by their probabilities if there is a key.
Tensor write_target(const Toy& toy, const Lines& lines, std::optional<RandomKey> key = {});
double written_accuracy(const Toy& toy, const Lines& lines);  // the share of those words that are right

std::vector<uint64_t> seeds_from(uint64_t seed);  // the three of a lesson; no other --seed gives one of them
// A figure of the loss as training goes, and the adding of one run to it.
Figure loss_figure(Names rows, const Training& training);
void add_losses(Figure& figure, size_t row, const std::vector<double>& losses);

}  // namespace heed::explain::lessons
