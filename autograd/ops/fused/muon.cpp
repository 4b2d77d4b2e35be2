// The matrices are small and many, so each is one task: its products stay in one core's cache, and no thread waits for
// another between them.
#include <heed/autograd/detail/op.h>
#include <heed/autograd/fused.h>
#include <heed/autograd/kernels/threads.h>

#include <cmath>

namespace heed::kernel {

using namespace detail;

namespace {

void apply_number(Binary function, const kernels::View& y, const kernels::View& x, double number) {
  alignas(double) std::array<std::byte, sizeof(double)> memory{};
  const kernels::View repeated{{memory.data(), x.data.dtype}, x.rank, x.shape};
  repeated.data.set(0, number);
  Device("binary")->binary(function, y, x, repeated);
}

void set_to_multiple(const Tensor& y, const Tensor& x, double factor) {
  apply_number(Binary::multiply, view(y), view(x), factor);
}

void add_into(const Tensor& y, const Tensor& x) { Device("binary")->binary(Binary::add, view(y), view(y), view(x)); }

kernels::View diagonal_of(const Tensor& square) {
  return {view(square).data, 1, {square.shape(0)}, {square.shape(0) + 1}};
}

// The matrix's tensors are contiguous and of one dtype.
void update_matrix(const MuonUpdate::Matrix& matrix, const MuonUpdate& muon, Precision rounding) {
  const Tensor &w = matrix.weight, &m = matrix.m;
  Tensor x = uninitialized(w.shape(), w.dtype()), next = uninitialized(w.shape(), w.dtype());
  set_to_multiple(x, matrix.gradient, matrix.gradient_scale);
  set_to_multiple(m, m, muon.momentum);
  add_into(m, x);
  set_to_multiple(next, m, muon.momentum);
  add_into(x, next);
  set_to_multiple(x, x,
                  1 / (std::sqrt(Device("sum_of_squares")->sum_of_squares(view(x).data, x.size())) + muon.epsilon));
  if (matrix.shrink != 1) set_to_multiple(w, w, matrix.shrink);

  const bool is_wide = w.shape(0) <= w.shape(1);
  const int64_t side = std::min(w.shape(0), w.shape(1));
  const Tensor gram = uninitialized({side, side}, w.dtype()), mix = uninitialized({side, side}, w.dtype());
  for (const auto& quintic : muon.quintics) {
    const auto [a, b, c] = quintic;
    const kernels::Matrix wide = is_wide ? rows(x) : rows(x).transposed();
    run_product({rows(gram), wide, wide.transposed(), rounding});

    // mix = a I + b gram + c gram^2. The last product adds the step straight into the weight.
    const bool is_last = &quintic == &muon.quintics.back();
    const double factor = is_last ? -matrix.step_size : 1;
    set_to_multiple(mix, gram, b / c);
    run_product({rows(mix), rows(gram), rows(gram), rounding, /*accumulate=*/true});
    set_to_multiple(mix, mix, c * factor);
    apply_number(Binary::add, diagonal_of(mix), diagonal_of(mix), a * factor);
    run_product({rows(is_last ? w : next), rows(is_wide ? mix : x), rows(is_wide ? x : mix), rounding, is_last});
    std::swap(x, next);
  }
}

}  // namespace

void MuonUpdate::run() const {
  std::vector<Matrix> working = matrices;
  for (Matrix& matrix : working) {
    if (matrix.weight.rank() != 2) fail_in(op.name, "expected a matrix, got {}", to_string(matrix.weight.shape()));
    const DType dtype = real_dtype(matrix.weight.dtype());
    for (Tensor* x : {&matrix.gradient, &matrix.m, &matrix.weight}) {
      expect_shape(op.name, "a gradient and a momentum", *x, matrix.weight.shape());
      *x = contiguous(*x, dtype);
    }
  }
  const Precision rounding = product_precision(DType::f32);
  kernels::parallel_for(std::ssize(working), [&](int64_t i) { update_matrix(working[i], *this, rounding); });

  for (size_t i = 0; i < matrices.size(); ++i) {
    write_back(matrices[i].weight, working[i].weight);
    write_back(matrices[i].m, working[i].m);
  }
}

}  // namespace heed::kernel
