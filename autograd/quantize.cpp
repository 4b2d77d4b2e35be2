#include <heed/autograd/detail/checks.h>
#include <heed/autograd/detail/launch.h>
#include <heed/autograd/detail/narrow.h>
#include <heed/autograd/quantize.h>

namespace heed {

Tensor quantized(const Tensor& weight, const QuantizeOptions& options) {
  using namespace detail;
  if (weight.rank() != 2 || weight.size() == 0 || weight.dtype() != DType::f32)
    fail_in("quantized", "expected an f32 matrix, got {} in {}", to_string(weight.shape()), name_of(weight.dtype()));
  if (!kernels::is_integer(options.precision))
    fail_in("quantized", "expected int8 or i16, got {}", name_of(options.precision));
  const Tensor stored = stored_form(weight), values = contiguous(stored, DType::f32);
  auto storage = std::make_shared<Storage>(nullptr, nullptr);
  if (options.keeps_values && stored.dtype() == DType::bf16) {
    storage = TensorData::of(widened_later(stored)).storage;
  } else if (options.keeps_values) {
    storage = std::make_shared<Storage>(bytes_of(values), TensorData::of(values).storage);
  }
  storage->quantized = pack(rows(values).transposed(), options.precision);
  return TensorData{std::move(storage), DType::f32, weight.shape(), row_major_strides(weight.shape())}.into_tensor();
}

}  // namespace heed
