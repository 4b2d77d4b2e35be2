// T5 is an encoder-decoder with the default configuration. Flan-T5 is one that is gated, not tied, and does not scale
// its output.
#pragma once

#include <heed/nn/models/encoder_decoder.h>

namespace heed::nn {

using T5Config = EncoderDecoderConfig;
using T5 = EncoderDecoder;

}  // namespace heed::nn
