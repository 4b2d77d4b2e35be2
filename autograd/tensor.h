#pragma once

#include <heed/autograd/dtype.h>

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace heed {

namespace detail {
struct TensorData;
}

using Shape = std::vector<int64_t>;

// An array of numbers that remembers how it was computed. A Tensor is a handle: copies are cheap and share everything.
class Tensor {
 public:
  Tensor() = default;  // no tensor at all, such as the bias of a layer that has none
  explicit operator bool() const { return data_ != nullptr; }

  DType dtype() const;
  const Shape& shape() const;
  int64_t shape(int64_t axis) const;  // a negative axis counts from the end, here and in every operation
  int64_t rank() const;
  int64_t size() const;  // the number of elements

  // Reading values back.
  double item() const;  // of a tensor with one element
  double at(const std::vector<int64_t>& index) const;
  template <typename T = float>  // float, double or int32_t
  std::vector<T> to_vector() const;

  // Overwrites the values, for every view of them too. No gradient flows through a write.
  void assign(const Tensor& values) const;
  void set(const std::vector<int64_t>& index, double value) const;

  // Adds d(this)/dv to the gradient of each variable v that this one number was computed from, and frees the graph.
  void backward() const;
  bool requires_grad() const;
  Tensor grad() const;  // of a variable; no tensor until a backward pass reaches it
  void set_grad(const Tensor& gradient) const;
  void zero_grad() const { set_grad({}); }
  Tensor detach() const;  // the same values, shared, with no history

 private:
  friend struct detail::TensorData;
  std::shared_ptr<detail::TensorData> data_;
};

// A tensor that gradients are wanted for. It shares its values with `values`.
Tensor variable(const Tensor& values);

struct NamedTensor {
  std::string name;
  Tensor tensor;
};
using NamedTensors = std::vector<NamedTensor>;

// No tensor if none has that name.
Tensor find_tensor(const NamedTensors& tensors, std::string_view name);

}  // namespace heed
