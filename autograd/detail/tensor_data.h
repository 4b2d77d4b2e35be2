// What is behind a Tensor, for the operations and the file formats.
#pragma once

#include <heed/autograd/kernels/packed_matrix.h>
#include <heed/autograd/tensor.h>
#include <heed/autograd/utility.h>

#include <atomic>
#include <cstddef>
#include <mutex>
#include <optional>

namespace heed::detail {

struct Node;
struct Storage;

inline constexpr int64_t kMaxRank = 8;

// A matrix as the right operand of products in integers.
struct Packed {
  std::shared_ptr<Storage> memory;
  kernels::PackedMatrix matrix;
};

// A block of memory, shared by a tensor and its views.
struct Storage : NoCopy {
  explicit Storage(int64_t size);
  Storage(std::byte* part, std::shared_ptr<void> whole) : bytes(part), lender(std::move(whole)) {}
  ~Storage();

  std::byte* bytes;
  std::shared_ptr<void> lender;  // owns the bytes, if the allocator does not: a mapped file
  uint64_t version = 0;          // counts writes, so that a saved value can tell that it has changed

  // What quantized() has made of the whole, transposed; it holds until the first write. If it has let the bytes go,
  // they are made from this when something other than a product or a lookup reads them.
  Packed quantized;
  std::optional<Tensor> unwidened;  // or from this, which widened_later() was given
  std::once_flag unpacked;
  std::mutex unwidened_mutex;

  // What narrow.h has made of parts of these bytes, at one version.
  struct Narrow {
    using Key = std::array<int64_t, 4>;  // offset, size, columns, and which form it has
    Key key;
    Packed copy;
  };
  std::vector<Narrow> narrow;
  uint64_t narrow_version = 0;
  std::mutex narrow_mutex;               // threads may share a weight
  std::atomic<int> reads_as_weight = 0;  // by products of a few rows
};

// Element (i, j, ...) is at offset + i * strides[0] + j * strides[1] + ... in the storage.
struct TensorData {
  std::shared_ptr<Storage> storage;
  DType dtype = DType::f32;
  Shape shape, strides;
  int64_t offset = 0;
  std::shared_ptr<Node> node = {};  // where its gradient goes; null for a constant

  static TensorData& of(const Tensor& tensor);
  static bool is_only_handle(const Tensor& tensor);  // to its storage, so that nobody would see a write
  Tensor into_tensor() &&;
};

Tensor uninitialized(const Shape& shape, DType dtype);

// Other elements of the same storage, with no history. `offset` counts from the tensor's own first element.
Tensor view_of(const Tensor& tensor, Shape shape, Shape strides, int64_t offset = 0);

std::byte* bytes_of(const Tensor& tensor);  // of its first element
Shape row_major_strides(const Shape& shape);
bool is_contiguous(const Tensor& tensor);

// The values in row order and in `dtype`, with no history. They are copied only if they must be.
Tensor contiguous(const Tensor& tensor, DType dtype);

// After a kernel has written to `working`, which contiguous() made of `target`: the target takes those values.
void write_back(const Tensor& target, const Tensor& working);

}  // namespace heed::detail
