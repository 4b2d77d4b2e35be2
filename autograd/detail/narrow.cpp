#include <heed/autograd/detail/launch.h>
#include <heed/autograd/detail/narrow.h>
#include <heed/autograd/kernels/allocator.h>

#include <numeric>

namespace heed::detail {
namespace {

template <typename Make>
Packed kept_copy(const Tensor& tensor, int64_t form, const Make& make) {
  constexpr size_t kMostParts = 4;  // as when query, key and value are loaded as one
  const TensorData& data = TensorData::of(tensor);
  const Storage::Narrow::Key key{data.offset, tensor.size(), tensor.rank() > 0 ? tensor.shape(-1) : 1, form};
  Storage& storage = *data.storage;
  const std::lock_guard lock(storage.narrow_mutex);
  if (storage.narrow_version != storage.version) storage.narrow.clear();
  storage.narrow_version = storage.version;
  for (const Storage::Narrow& part : storage.narrow) {
    if (part.key == key) return part.copy;
  }
  if (storage.narrow.size() == kMostParts) storage.narrow.clear();
  storage.narrow.push_back({key, make()});
  return storage.narrow.back().copy;
}

}  // namespace

Tensor narrowed(const Tensor& tensor) {
  if (tensor.dtype() == DType::bf16) return tensor.detach();
  const Packed copy =
      kept_copy(tensor, 0, [&] { return Packed{TensorData::of(copy_of(tensor, DType::bf16)).storage, {}}; });
  return TensorData{copy.memory, DType::bf16, tensor.shape(), row_major_strides(tensor.shape())}.into_tensor();
}

Packed packed(const Tensor& tensor, Side side) {
  const bool transposes = side == Side::transposed;
  return kept_copy(tensor, kernels::active().panel_width() * (transposes ? -1 : 1),
                   [&] { return pack(transposes ? rows(tensor).transposed() : rows(tensor), Precision::i16); });
}

Packed pack(const kernels::Matrix& b, Precision precision) {
  Packed result{nullptr, {nullptr, precision, b.rows, b.columns, kernels::active().panel_width()}};
  result.memory = std::make_shared<Storage>(result.matrix.size() * sizeof(float));
  result.matrix.data = reinterpret_cast<float*>(result.memory->bytes);
  Device("pack")->pack(result.matrix, b);
  return result;
}

Packed quantized_form(const Tensor& weight) {
  const Storage& storage = *TensorData::of(weight).storage;
  const kernels::PackedMatrix& matrix = storage.quantized.matrix;
  const bool is_whole = matrix && weight.rank() == 2 && weight.shape(0) == matrix.columns &&
                        weight.shape(1) == matrix.depth && is_contiguous(weight);
  return is_whole && storage.version == 0 && precision() == Precision::int8 ? storage.quantized : Packed{};
}

Tensor widened_later(const Tensor& narrow) {
  const auto storage = std::make_shared<Storage>(nullptr, nullptr);
  storage->unwidened = contiguous(narrow, DType::bf16);
  return TensorData{storage, DType::f32, narrow.shape(), row_major_strides(narrow.shape())}.into_tensor();
}

Tensor stored_form(const Tensor& tensor) {
  const TensorData& data = TensorData::of(tensor);
  Storage& storage = *data.storage;
  if (!storage.unwidened) return tensor.detach();
  const std::lock_guard lock(storage.unwidened_mutex);
  return *storage.unwidened ? view_of(*storage.unwidened, data.shape, data.strides, data.offset) : tensor.detach();
}

void unpack_once(Storage& storage) {
  std::call_once(storage.unpacked, [&] {
    if (storage.bytes) return;
    if (storage.unwidened) {
      const std::lock_guard lock(storage.unwidened_mutex);
      const Tensor wide = copy_of(std::exchange(*storage.unwidened, {}), DType::f32);
      return std::swap(storage.bytes, TensorData::of(wide).storage->bytes);
    }
    const kernels::PackedMatrix& matrix = storage.quantized.matrix;
    std::vector<int32_t> all(matrix.columns);
    std::iota(all.begin(), all.end(), 0);
    storage.bytes = kernels::allocate(matrix.columns * matrix.depth * sizeof(float));
    Device("unpack")->unpack({{storage.bytes}, matrix.columns, matrix.depth, matrix.depth}, matrix, all);
  });
}

}  // namespace heed::detail
