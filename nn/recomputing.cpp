// Layers that keep nothing but their input, for examples that are too long for memory. Each hands recomputed() a copy
// of itself, which runs as usual.
#include <heed/autograd/recompute.h>
#include <heed/nn/decoder_layer.h>
#include <heed/nn/transformer_layer.h>

namespace heed::nn {

Tensor TransformerLayer::recomputing(const Tensor& x, const Sequences& sequences, Mask mask, const Tensor& bias) const {
  TransformerLayer layer = *this;
  layer.most_kept_tokens_ = INT64_MAX;
  return recomputed([=](const std::vector<Tensor>& in) { return layer(in[0], sequences, mask, nullptr, in[1]); },
                    {x, bias});
}

Tensor DecoderLayer::recomputing(const Tensor& x, const Sequences& sequences, const Memory& memory,
                                 const Tensor& bias) const {
  DecoderLayer layer = *this;
  layer.most_kept_tokens_ = INT64_MAX;
  const auto run = [=, sources = memory.sources, readers = memory.readers](const std::vector<Tensor>& in) {
    return layer(in[0], sequences, Memory{in[1], sources, readers}, nullptr, in[2]);
  };
  return recomputed(run, {x, memory.vectors, bias});
}

}  // namespace heed::nn
