#pragma once

#include <heed/autograd/kernels/kernels.h>

namespace heed::kernels {

// Plain loops on one thread, which compute in f64 whatever the dtype: what the tuned kernels are tested against.
class Reference : public Kernels {
 public:
  std::string_view name() const override { return "reference"; }
  bool has_native_bf16() const override { return false; }
  bool prefers_bf16() const override { return false; }

  void copy(const View& y, const View& x) const override;
  void unary(Unary function, const View& y, const View& x) const override;
  void binary(Binary function, const View& y, const View& a, const View& b) const override;
  void where(const View& y, const View& mask, const View& a, const View& b) const override;
  void reduce(Reduction reduction, Pointer y, Pointer x, const Extents& extents) const override;
  double sum_of_squares(Pointer x, int64_t size) const override;
  void matmul(const Product& product) const override;
  void gather_rows(const Matrix& y, const Matrix& table, std::span<const int32_t> ids) const override;
  void scatter_add_rows(const Matrix& table, const Matrix& x, std::span<const int32_t> ids) const override;
  void dropout(const Matrix& y, const Matrix& x, std::span<const uint64_t> row_keys, double rate) const override;
  void softmax(const Matrix& y, const Matrix& x) const override;
  double cross_entropy(const Matrix& dlogits, const Matrix& logits, std::span<const int32_t> targets,
                       double gradient_scale) const override;
  void layer_norm(const Matrix& y, const Norm& norm, const Matrix& bias, double epsilon) const override;
  void layer_norm_backward(const Norm& norm, const NormGradients& gradients) const override;
  void rotary(const Matrix& y, const Matrix& x, const Rotation& rotation) const override;
  void attention(const Attention& attention) const override;
  void attention_backward(const Attention& attention, const AttentionGradients& gradients) const override;
  void adam(const Adam& update) const override;
};

}  // namespace heed::kernels
