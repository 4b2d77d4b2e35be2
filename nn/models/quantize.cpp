#include <heed/autograd/autograd.h>
#include <heed/autograd/detail/narrow.h>
#include <heed/autograd/kernels/allocator.h>
#include <heed/nn/models/quantize.h>

#include <map>

namespace heed::nn {
namespace {

using heed::detail::TensorData;

// Rounding usually moves a layer's outputs by 1% of their spread. It moves them by more where the inputs have huge
// channels that the weights are made to ignore, as before GPT-2's logits.
constexpr double kMostError = 0.03;
constexpr int64_t kProbeTokens = 6, kSmallTable = 1 << 20;

// Several weights may share a storage.
using Place = std::pair<const heed::detail::Storage*, int64_t>;
Place place_of(const Tensor& weight) { return {TensorData::of(weight).storage.get(), TensorData::of(weight).offset}; }

bool is_exact(const Tensor& weight) { return !TensorData::of(weight).storage->quantized.memory; }

bool suits_8_bits(const Tensor& x, const Tensor& weight, const Tensor& rounded) {
  const UsePrecision int8(Precision::int8);
  const Tensor exact = kernel::Linear{x, weight}.run(), error = kernel::Linear{x, rounded}.run() - exact;
  const Tensor spread = exact - mean(exact, -1, Axis::keep);
  return mean(sum(error * error, -1) / sum(spread * spread, -1)).item() < kMostError * kMostError;
}

// Those channels are there whatever the text, so a few arbitrary tokens show them.
Tokens probe_for(const Config& config) {
  std::vector<int32_t> ids(std::min(kProbeTokens, config.context));
  for (size_t i = 0; i < ids.size(); ++i) ids[i] = static_cast<int32_t>((RandomKey(0) / i).below(config.vocabulary));
  return tokens_of(tensor(ids));
}

// The layers hold handles to the same tensor.
void replace(const Tensor& parameter, const Tensor& values) { TensorData::of(parameter) = TensorData::of(values); }

}  // namespace

void quantize(const Model& model, ExactValues exact) {
  const bool keeps_values = exact == ExactValues::kept;
  std::map<Place, Tensor> waiting;
  for (const Parameter& parameter : model.describe_parameters()) {
    const Tensor& weight = parameter.tensor;
    if (!parameter.trains && weight.rank() == 2 && weight.dtype() == DType::f32 && is_exact(weight))
      waiting.emplace(place_of(weight), weight);
  }

  const Evaluating evaluating(model);
  const UseMode fused(Mode::fused);
  const UsePrecision i16(Precision::i16);
  const ForwardHook each_layer([&](const ForwardStep& step) {
    if (step.op != kernel::Linear::op.name || !is_exact(step.inputs[1])) return step.value;
    const auto found = waiting.extract(place_of(step.inputs[1]));
    if (!found) return step.value;
    const Tensor &weight = found.mapped(), rounded = quantized(weight, {Precision::int8, keeps_values});
    replace(weight, suits_8_bits(step.inputs[0], weight, rounded) ? rounded
                                                                  : quantized(weight, {Precision::i16, keeps_values}));
    return step.value;
  });
  const Tokens probe = probe_for(model.config());
  const bool writes =
      model.config().body() == BodyKind::encoder_decoder && !traits_of(model.config().head).answers_per_text;
  model.forward(probe, writes ? probe : Tokens());

  // What is only looked up costs nothing while it lies in its file.
  for (const auto& [place, table] : waiting) {
    if (!keeps_values && !TensorData::of(heed::detail::stored_form(table)).storage->lender &&
        table.size() > kSmallTable)
      replace(table, quantized(table, {Precision::i16}));
  }
  waiting.clear();
  kernels::return_free_memory();
}

}  // namespace heed::nn
