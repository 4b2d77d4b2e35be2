// T5 leaves out all that it can: biases, the mean in its norms, the scale of its scores, and a table of places.
#include <heed/autograd/error.h>
#include <heed/nn/detail/design.h>

#include <cmath>

namespace heed::nn::detail {

Design t5_design(const EncoderDecoderConfig& config) {
  if (config.scales_tokens || !config.logits_bias.empty()) fail("T5: scales_tokens and logits_bias are for a BART");
  const int64_t hidden = hidden_width(config);
  const int64_t heads_width = config.head_size > 0 ? config.heads * config.head_size : config.width;
  const double usual_std = 1 / std::sqrt(config.width);  // it keeps a vector's size through a projection
  return {.block = {.width = config.width,
                    .heads = config.heads,
                    .head_size = config.head_size,
                    .hidden = hidden,
                    .activation = config.activation,
                    .gated = config.gated,
                    .norm = config.norm,
                    .norm_kind = NormKind::rms,
                    .norm_epsilon = config.norm_epsilon,
                    .bias = false,
                    .score_scale = 1,  // the queries start smaller by 1 / sqrt(head size) instead
                    .dropout = config.dropout,
                    .hidden_dropout = config.dropout,
                    .init_std = usual_std,
                    .output_init_std = 1 / std::sqrt(heads_width),
                    .down_init_std = 1 / std::sqrt(hidden),
                    .query_init_std = usual_std / std::sqrt(static_cast<double>(heads_width) / config.heads)},
          .norms_first = false,
          .first_place = 0,
          .table_std = 1,
          .output_std = config.scales_output ? 1 : usual_std};
}

}  // namespace heed::nn::detail
