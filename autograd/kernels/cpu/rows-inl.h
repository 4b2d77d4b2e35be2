// The kernels that work on one row at a time.
#if defined(HEED_KERNELS_ROWS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef HEED_KERNELS_ROWS_INL_H
#undef HEED_KERNELS_ROWS_INL_H
#else
#define HEED_KERNELS_ROWS_INL_H
#endif

#include <heed/autograd/kernels/cpu/elementwise-inl.h>
#include <heed/autograd/kernels/cpu/sums-inl.h>

HWY_BEFORE_NAMESPACE();
namespace heed::kernels::HWY_NAMESPACE {

template <typename Body>
void for_rows(const Matrix& x, const Body& body) {
  parallel_ranges(x.rows, rows_per_task(x.columns), [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) body(i);
  });
}

template <typename Element>
void drop_rows(const Matrix& y, const Matrix& x, const Matrix& addend, std::span<const uint64_t> row_keys,
               double rate) {
  for_rows(x, [&](int64_t i) {
    DropoutMask mask(row_keys[i], rate);
    const Vec scale = splat(1 / (1 - rate));
    const Element *from = row_of<Element>(x, i), *more = addend ? row_of<Element>(addend, i) : nullptr;
    Element* to = row_of<Element>(y, i);
    for_vectors(x.columns, [&](int64_t j, auto lanes) {
      const Vec kept = load(from + j, lanes) * hn::IfThenZeroElse(mask.next_dropped(), scale);
      store(to + j, more ? load(more + j, lanes) + kept : kept, lanes);
    });
  });
}

template <typename Element>
void turn_rows(const Matrix& y, const Matrix& x, const Rotation& rotation) {
  const int64_t half = rotation.cosines.columns, width = x.columns;
  for_rows(x, [&](int64_t row) {
    const float *cosines = rotation.cosines.f32(rotation.positions[row]),
                *sines = rotation.sines.f32(rotation.positions[row]);
    const Element* from = row_of<Element>(x, row);
    Element* to = row_of<Element>(y, row);
    for_vectors(half, [&](int64_t i, auto lanes) HEED_INLINE_LAMBDA {
      const Vec cosine = load(cosines + i, lanes), sine = load(sines + i, lanes) * splat(rotation.back ? -1 : 1);
      for (int64_t j = i; j < width; j += 2 * half) {
        const Vec a = load(from + j, lanes), b = load(from + j + half, lanes);
        store(to + j, hn::NegMulAdd(b, sine, a * cosine), lanes);
        store(to + j + half, hn::MulAdd(a, sine, b * cosine), lanes);
      }
    });
  });
}

struct Exponentials {
  float most, sum;
};

// y = e^(x - most), which cannot overflow.
inline Exponentials exponentiate_row(float* y, const float* x, int64_t size) {
  const Vec lowest = splat(std::numeric_limits<float>::lowest());
  const auto larger = [](Vec a, Vec b) { return hn::Max(a, b); };
  const auto step = [&](Vec most, int64_t j, auto lanes) {
    return larger(only(lanes, load(x + j, lanes), lowest), most);
  };
  const float most = max_of(fold_vectors(size, lowest, step, larger));
  Vec sum = zero();
  int64_t first = 0;
  for (; first + kBundled * kLanes <= size; first += kBundled * kLanes) {
    const Bundle values = bounded_exp(load_bundle(x + first) - splat(most));
    store_bundle(y + first, values);
    sum = sum + total_of(values);
  }
  for_vectors(size - first, [&](int64_t j, auto lanes) {
    const Vec value = only(lanes, bounded_exp(load(x + first + j, lanes) - splat(most)));
    store(y + first + j, value, lanes);
    sum = sum + value;
  });
  return {most, sum_of(sum)};
}

// The formula stands with the reference kernel.
inline void layer_norm_backward_row(const Norm& norm, const NormGradients& gradients, int64_t row, float* dweight,
                                    float* dbias) {
  const int64_t width = norm.x.columns;
  const float *x = norm.x.f32(row), *dy = gradients.dy.f32(row), *weight = norm.weight.f32();
  float* dx = gradients.dx.f32(row);
  const Vec mean = splat(norm.statistics.f32(row)[0]), scale = splat(norm.statistics.f32(row)[1]);
  Vec sum_dz = zero(), sum_dz_z = zero();
  for_vectors(width, [&](int64_t j, auto lanes) {
    const Vec z = (load(x + j, lanes) - mean) * scale, incoming = load(dy + j, lanes),
              dz = incoming * load(weight + j, lanes);
    sum_dz = sum_dz + dz;
    sum_dz_z = hn::MulAdd(dz, z, sum_dz_z);
    store(dweight + j, hn::MulAdd(incoming, z, load(dweight + j, lanes)), lanes);
    store(dbias + j, incoming + load(dbias + j, lanes), lanes);
  });
  const float per_element = 1 / static_cast<float>(width);
  const Vec mean_dz = norm.centered ? splat(sum_of(sum_dz) * per_element) : zero();
  const Vec mean_dz_z = splat(sum_of(sum_dz_z) * per_element);
  const bool accumulate = gradients.accumulate_dx;
  for_vectors(width, [&](int64_t j, auto lanes) {
    const Vec z = (load(x + j, lanes) - mean) * scale;
    const Vec inner = hn::NegMulAdd(z, mean_dz_z, load(dy + j, lanes) * load(weight + j, lanes) - mean_dz);
    store(dx + j, accumulate ? inner * scale + load(dx + j, lanes) : inner * scale, lanes);
  });
}

struct RowKernels : ElementwiseKernels {
  void gather_rows(const Matrix& y, const Matrix& table, std::span<const int32_t> ids) const override {
    const int64_t size = y.columns * size_of(y.data.dtype);
    for_rows(y, [&](int64_t i) {
      std::byte* to = y.take_rows(i, 1).data.bytes;
      ids[i] < 0 ? std::memset(to, 0, size) : std::memcpy(to, table.take_rows(ids[i], 1).data.bytes, size);
    });
  }

  // Ids repeat, so tasks take columns, not rows.
  void scatter_add_rows(const Matrix& table, const Matrix& x, std::span<const int32_t> ids) const override {
    if (!all_f32(x)) return Kernels::scatter_add_rows(table, x, ids);
    parallel_ranges(x.columns, round_up(rows_per_task(x.rows), 64), [&](int64_t begin, int64_t end) {
      for (int64_t i = 0; i < x.rows; ++i) {
        if (ids[i] >= 0) add_row(table.f32(ids[i]) + begin, x.f32(i) + begin, end - begin);
      }
    });
  }

  void dropout(const Matrix& y, const Matrix& x, const Matrix& addend, std::span<const uint64_t> row_keys,
               double rate) const override {
    if (all_bf16(x)) return drop_rows<Half>(y, x, addend, row_keys, rate);
    all_f32(x) ? drop_rows<float>(y, x, addend, row_keys, rate) : Kernels::dropout(y, x, addend, row_keys, rate);
  }

  void rotary(const Matrix& y, const Matrix& x, const Rotation& rotation) const override {
    if (!all_f32(rotation.cosines) || !all_f32_or_bf16(x)) return Kernels::rotary(y, x, rotation);
    all_f32(x) ? turn_rows<float>(y, x, rotation) : turn_rows<Half>(y, x, rotation);
  }

  void softmax(const Matrix& y, const Matrix& x) const override {
    if (!all_f32(x)) return Kernels::softmax(y, x);
    for_rows(x, [&](int64_t i) {
      const float sum = exponentiate_row(y.f32(i), x.f32(i), x.columns).sum;
      scale_row(y.f32(i), x.columns, sum == 0 ? 0 : 1 / sum);
    });
  }

  double cross_entropy(const Matrix& dlogits, const Matrix& logits, std::span<const int32_t> targets,
                       double wide_scale) const override {
    if (!all_f32(logits)) return Kernels::cross_entropy(dlogits, logits, targets, wide_scale);
    const auto gradient_scale = static_cast<float>(wide_scale);
    return sum_of_pieces(logits.rows, rows_per_task(logits.columns), [&](int64_t begin, int64_t end) {
      double loss = 0;
      for (int64_t i = begin; i < end; ++i) {
        float* row = logits.f32(i);
        const float of_target = row[targets[i]];
        const auto [most, sum] = exponentiate_row(row, row, logits.columns);
        loss += (most - of_target) + std::log(sum);
        row[targets[i]] -= sum;
        const auto write = [&, factor = gradient_scale / sum](auto* to) {
          for_vectors(logits.columns,
                      [&](int64_t j, auto lanes) { store(to + j, load(row + j, lanes) * splat(factor), lanes); });
        };
        dlogits.is_f32() ? write(dlogits.f32(i)) : write(row_of<Half>(dlogits, i));
      }
      return loss;
    });
  }

  void layer_norm(const Matrix& y, const Norm& norm, const Matrix& shift, double wide_epsilon) const override {
    if (!all_f32(y)) return Kernels::layer_norm(y, norm, shift, wide_epsilon);
    const float epsilon = static_cast<float>(wide_epsilon), *bias = shift.f32();
    const int64_t width = y.columns;
    const float per_element = 1 / static_cast<float>(width), *weight = norm.weight.f32();
    for_rows(y, [&](int64_t i) {
      const float* x = norm.x.f32(i);
      float* out = y.f32(i);
      const float mean = norm.centered ? sum_of_row(x, width) * per_element : 0;
      const auto centered = [&](int64_t j, auto lanes) { return load(x + j, lanes) - splat(mean); };
      const float squares =
          sum_vectors(width, [&](int64_t j, auto lanes) { return centered(j, lanes) * centered(j, lanes); });
      const float scale = 1 / std::sqrt(squares * per_element + epsilon);
      for_vectors(width, [&](int64_t j, auto lanes) {
        store(out + j,
              hn::MulAdd(centered(j, lanes) * splat(scale), load(weight + j, lanes),
                         bias ? load(bias + j, lanes) : zero()),
              lanes);
      });
      norm.statistics.f32(i)[0] = mean;
      norm.statistics.f32(i)[1] = scale;
    });
  }

  void layer_norm_backward(const Norm& norm, const NormGradients& gradients) const override {
    if (!all_f32(norm.x)) return Kernels::layer_norm_backward(norm, gradients);
    const int64_t width = norm.x.columns;
    std::vector<float> both(2 * width);  // dweight, then dbias
    sum_of_rows(both.data(), norm.x.rows, 2 * width, [&](float* totals, int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) layer_norm_backward_row(norm, gradients, i, totals, totals + width);
    });
    std::copy_n(both.data(), width, gradients.dweight.f32());
    std::copy_n(both.data() + width, width, gradients.dbias.f32());
  }
};

}  // namespace heed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
