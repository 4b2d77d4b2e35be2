// What the cost of training a model follows from.
#pragma once

#include <heed/nn/models/config.h>

#include <cmath>

namespace heed::train {

inline bool has_two_halves(const nn::Config& model) { return model.body() == nn::BodyKind::encoder_decoder; }

// Of the matrices and tables; biases and norms add next to nothing.
inline double layer_parameters(const nn::Config& model) {
  const double queries = static_cast<double>(model.heads) * model.head_width();
  const double attention = 2.0 * model.width * (queries + model.key_width());
  const double feed_forward = (model.gated ? 3.0 : 2.0) * model.width * model.hidden_width();
  const double decoder = has_two_halves(model) ? model.decoder_depth() * (2 * attention + feed_forward) : 0;
  return model.layers * (attention + feed_forward) + decoder;
}
// Each matrix [out, in] gets rank * (out + in).
inline double adapter_parameters(const nn::Config& model, int64_t rank) {
  const double attention = 4.0 * model.width + 2.0 * (model.heads * model.head_width() + model.key_width());
  const double feed_forward = (model.gated ? 3.0 : 2.0) * (model.width + model.hidden_width());
  const double decoder = has_two_halves(model) ? model.decoder_depth() * (2 * attention + feed_forward) : 0;
  return rank * (model.layers * (attention + feed_forward) + decoder);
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

// With adapters a batch is taken in parts of about this many tokens. More would run no faster, and take more memory
// than the frozen weights.
inline int64_t parts_with_adapters(int64_t batch, double tokens_per_example) {
  constexpr double kTokensAtOnce = 512;
  return std::clamp<int64_t>(std::llround(batch * tokens_per_example / kTokensAtOnce), 1, batch);
}

}  // namespace heed::train
