// Under a causal mask, tokens that open several texts have the same vectors in each. So they pass through the model
// once, and only attention needs to know: every text looks back at them.
#include <heed/autograd/error.h>
#include <heed/autograd/ops.h>
#include <heed/nn/attention.h>

namespace heed::nn {

Tensor attention_after_shared_start(const Tensor& query, const Tensor& key, const Tensor& value, const Sequences& texts,
                                    const AttentionOptions& options) {
  if (options.mask != Mask::causal || options.bias) fail("only a decoder's texts can share their start");
  std::vector<int32_t> rows;
  std::vector<int64_t> lengths;
  for (int64_t text = 0; text < texts.count(); ++text) {
    const int64_t before = text == 0 ? 0 : texts.shared_start();
    for (int64_t i = -before; i < texts.length(text); ++i)
      rows.push_back(static_cast<int32_t>(i < 0 ? i + before : texts.start(text) + i));
    lengths.push_back(before + texts.length(text));
  }
  // The copies' gradients add up, which bf16 is too coarse for.
  const auto whole = [ids = tensor(rows)](const Tensor& x) {
    return cast(lookup(cast(x, x.dtype() == DType::bf16 ? DType::f32 : x.dtype()), ids), x.dtype());
  };
  return attention(query, whole(key), whole(value), texts, Sequences(lengths), options);
}

}  // namespace heed::nn
