#include <heed/autograd/detail/checks.h>
#include <heed/autograd/detail/launch.h>
#include <heed/autograd/detail/narrow.h>
#include <heed/autograd/kernels/allocator.h>

namespace heed::detail {

Storage::Storage(int64_t size) : bytes(kernels::allocate(size)) {}

Storage::~Storage() {
  if (bytes && !lender) kernels::release(bytes);
}

TensorData& TensorData::of(const Tensor& tensor) {
  if (!tensor)
    fail_in("a tensor is missing",
            "a Tensor that was never given a value, or a gradient that no backward pass has reached, was used");
  return *tensor.data_;
}

bool TensorData::is_only_handle(const Tensor& tensor) {
  return tensor.data_.use_count() == 1 && tensor.data_->storage.use_count() == 1;
}

Tensor TensorData::into_tensor() && {
  Tensor tensor;
  tensor.data_ = std::make_shared<TensorData>(std::move(*this));
  return tensor;
}

Tensor uninitialized(const Shape& shape, DType dtype) {
  auto storage = std::make_shared<Storage>(checked_size(shape) * size_of(dtype));
  return TensorData{std::move(storage), dtype, shape, row_major_strides(shape)}.into_tensor();
}

Tensor view_of(const Tensor& tensor, Shape shape, Shape strides, int64_t offset) {
  checked_size(shape);
  const TensorData& data = TensorData::of(tensor);
  return TensorData{data.storage, data.dtype, std::move(shape), std::move(strides), data.offset + offset}.into_tensor();
}

std::byte* bytes_of(const Tensor& tensor) {
  const TensorData& data = TensorData::of(tensor);
  if (data.storage->quantized.memory || data.storage->unwidened) unpack_once(*data.storage);
  return data.storage->bytes + data.offset * size_of(data.dtype);
}

Shape row_major_strides(const Shape& shape) {
  Shape strides(shape.size(), 1);
  for (int64_t axis = std::ssize(shape) - 1; axis > 0; --axis) strides[axis - 1] = strides[axis] * shape[axis];
  return strides;
}

bool is_contiguous(const Tensor& tensor) {
  const TensorData& data = TensorData::of(tensor);
  int64_t expected = 1;
  for (int64_t axis = tensor.rank() - 1; axis >= 0; --axis) {
    if (data.shape[axis] != 1 && data.strides[axis] != expected) return false;
    expected *= data.shape[axis];
  }
  return true;
}

Tensor contiguous(const Tensor& tensor, DType dtype) {
  return tensor.dtype() == dtype && is_contiguous(tensor) ? tensor.detach() : copy_of(tensor, dtype);
}

void write_back(const Tensor& target, const Tensor& working) {
  if (bytes_of(working) != bytes_of(target)) target.assign(working);  // it was a copy
  ++TensorData::of(target).storage->version;
}

}  // namespace heed::detail
