// What sets one family of encoder-decoders apart from another. models/t5.cpp and models/bart.cpp each fill it in.
#pragma once

#include <heed/nn/models/encoder_decoder.h>

namespace heed::nn::detail {

struct Design {
  BlockConfig block;
  bool norms_first;              // each half normalises its embeddings, or else its last layer's output
  int64_t first_place;           // the row of the position table that a text starts at
  double table_std, output_std;  // how the tables of tokens and positions start, and an output table of its own
};

Design t5_design(const EncoderDecoderConfig& config);
Design bart_design(const EncoderDecoderConfig& config);

}  // namespace heed::nn::detail
