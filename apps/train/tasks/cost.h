// What the cost of training a model follows from.
#pragma once

#include <heed/nn/models/config.h>

namespace heed::train {

inline bool has_two_halves(const nn::Config& model) { return model.body() == nn::BodyKind::encoder_decoder; }

// Of the matrices and tables; biases and norms add next to nothing.
inline double layer_parameters(const nn::Config& model) {
  const double attention = 2.0 * model.width * (model.width + (model.key_heads > 0 ? model.key_width() : model.width));
  const double feed_forward = (model.gated ? 3.0 : 2.0) * model.width * model.hidden_width();
  const double decoder = has_two_halves(model) ? model.decoder_depth() * (2 * attention + feed_forward) : 0;
  return model.layers * (attention + feed_forward) + decoder;
}
inline int64_t position_rows(const nn::Config& model) {
  return model.positions == nn::Positions::learned || model.positions == nn::Positions::sinusoidal ? model.context : 0;
}
inline double all_parameters(const nn::Config& model) {
  const double rows = (model.tied ? 1.0 : 2.0) * model.vocabulary + position_rows(model);
  return layer_parameters(model) + model.width * rows;
}

// Floating-point operations of a training step, for each token: one that attends to `seen` tokens, and has a target
// among all the vocabulary with the chance `predicted`. With two halves, a token is one of the source and one of the
// target. Norms, softmax and the like add no products, but take a small model as long as the last terms would.
inline double work_per_token(const nn::Config& model, double seen, double predicted) {
  const double attentions = has_two_halves(model) ? 3 : 1, sublayers = has_two_halves(model) ? 5 : 2;
  const double products = layer_parameters(model) + attentions * model.layers * 2 * model.width * seen +
                          predicted * model.width * model.vocabulary;
  return 6 * products + 750 * sublayers * model.layers * model.width + 50 * predicted * model.vocabulary;
}

}  // namespace heed::train
