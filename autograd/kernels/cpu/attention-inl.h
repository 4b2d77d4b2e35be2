// Attention, a few queries at a time: their scores stay in the cache, and the backward pass computes them again.
#if defined(HEED_KERNELS_ATTENTION_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef HEED_KERNELS_ATTENTION_INL_H
#undef HEED_KERNELS_ATTENTION_INL_H
#else
#define HEED_KERNELS_ATTENTION_INL_H
#endif

#include <heed/autograd/kernels/attention_head.h>
#include <heed/autograd/kernels/cpu/functions-inl.h>
#include <heed/autograd/kernels/cpu/packing-inl.h>

#include <limits>
#include <utility>

HWY_BEFORE_NAMESPACE();
namespace heed::kernels::HWY_NAMESPACE {

// The backward pass adds to the keys' gradients once for this many queries.
constexpr int64_t kQueryBlock = 8 * kTileRows;

// Hands out one scratch buffer in parts.
class Carver {
 public:
  explicit Carver(int64_t size) : next_(scratch(size)) {}
  float* take(int64_t size) { return std::exchange(next_, next_ + size); }

 private:
  float* next_;
};

// Room for a row of scores. The extra cache line keeps rows out of each other's cache sets.
inline int64_t score_stride(int64_t keys) { return round_up(keys, kLine) + kLine; }

HWY_INLINE Mask lanes_before(int64_t end, int64_t first_lane) {
  return hn::RebindMask(kFloats, hn::Iota(kIntegers, 0) < hn::Set(kIntegers, static_cast<int32_t>(end - first_lane)));
}

// The next queries' products with all the rows (keys or values) that the last of them sees.
inline void dot_with_visible(Rows out, const Matrix& queries, Panels transposed, int64_t visible) {
  multiply({queries.f32(), queries.row_stride, 1, transposed, out, queries.rows, round_up(visible, kLanes),
            queries.columns});
}

// out = weights rows.
inline void mix_visible(const Matrix& out, Rows weights, Panels rows, int64_t visible) {
  multiply({weights.data, weights.stride, 1, rows, {out.f32(), out.row_stride}, out.rows, out.columns, visible});
}

// Adds a query's bias, if there is one, and returns the scale that its scores still need.
inline float add_bias(float* scores, int64_t visible, double scale, const Matrix& bias, int64_t query) {
  if (!bias) return static_cast<float>(scale);
  const float* row = bias.f32(query);
  for_vectors(visible, [&](int64_t j, auto lanes) {
    store(scores + j, hn::MulAdd(load(scores + j), splat(scale), load(row + j, lanes)));
  });
  return 1;
}

struct Softmax {
  float most, sum;
};

// Turns scores into e^(score - most), with dropped keys and those in [visible, width) zero. Dividing is left for later.
template <bool kDropout>
HWY_INLINE Softmax exponentiate(float* scores, int64_t visible, int64_t width, float scale, DropoutMask dropout) {
  Vec most = splat(std::numeric_limits<float>::lowest()), sum = zero();
  for (int64_t j = 0; j < width; j += kLanes) {
    const Vec score = hn::IfThenElse(lanes_before(visible, j), load(scores + j) * splat(scale), splat(-INFINITY));
    store(scores + j, score);
    most = hn::Max(score, most);
  }
  most = hn::MaxOfLanes(kFloats, most);
  for (int64_t j = 0; j < width; j += kLanes) {
    const Vec weight = bounded_exp(load(scores + j) - most);
    sum = sum + weight;
    store(scores + j, kDropout ? hn::IfThenZeroElse(dropout.next_dropped(), weight) : weight);
  }
  return {hn::GetLane(most), sum_of(sum)};
}

template <bool kDropout>
void attend(const Attention& all, const AttentionHead& head) {
  if (head.queries == 0) return;
  const Matrix query = head.of_queries(all.query), output = head.of_queries(all.output), bias = head.of_bias(all.bias);
  const int64_t stride = score_stride(head.keys), across = panels_size(head.size, head.keys),
                along = panels_size(head.keys, head.size);
  Carver memory(across + along + kTileRows * stride);
  const Panels keys = pack_panels(memory.take(across), head.of_keys(all.key).transposed());
  const Panels values = pack_panels(memory.take(along), head.of_keys(all.value));
  const Rows scores{memory.take(kTileRows * stride), stride};
  const Matrix statistics = head.statistics();

  for (int64_t first = 0; first < head.queries; first += kTileRows) {
    const int64_t count = std::min(kTileRows, head.queries - first), visible = head.visible(first + count - 1);
    dot_with_visible(scores, query.take_rows(first, count), keys, visible);
    Softmax rows[kTileRows];
    for (int64_t i = 0; i < count; ++i) {
      float* row = scores.data + i * stride;
      const int64_t seen = head.visible(first + i);
      const DropoutMask dropout(kDropout ? head.dropout_row(first + i) : 0, all.dropout);
      rows[i] = exponentiate<kDropout>(row, seen, visible, add_bias(row, seen, all.scale, bias, first + i), dropout);
    }
    mix_visible(output.take_rows(first, count), scores, values, visible);
    for (int64_t i = 0; i < count; ++i) {
      const auto [most, sum] = rows[i];
      scale_row(output.f32(first + i), head.size, sum == 0 ? 0 : 1 / (sum * static_cast<float>(1 - all.dropout)));
      // Kept apart: added to a score such as a mask's -1e9, the logarithm would be rounded away.
      statistics.f32(first + i)[0] = most;
      statistics.f32(first + i)[1] = sum == 0 ? 0 : std::log(sum);
    }
  }
}

// One query's row in the backward pass.
struct ScoreRow {
  float *weights, *gradients;  // they come as scores and as dweights, and leave as weights and as dscores
  int64_t visible, width;      // [visible, width) is set to zero
  float scale, most, log_sum;
  float expected;  // sum(weights * dweights), which equals dot(output, doutput)
  float gradient_scale, kept_scale;
};

template <bool kDropout>
HWY_INLINE void differentiate(const ScoreRow row, DropoutMask dropout) {
  int64_t j = 0;
  for (; j < row.visible; j += kLanes) {
    const Mask seen = lanes_before(row.visible, j);
    const Vec shifted = load(row.weights + j) * splat(row.scale) - splat(row.most);
    const Vec weight = hn::IfThenElseZero(seen, bounded_exp(shifted - splat(row.log_sum)));
    const Vec kept = kDropout ? hn::IfThenZeroElse(dropout.next_dropped(), weight * splat(row.kept_scale)) : weight;
    const Vec dscore = hn::MulSub(kept, load(row.gradients + j), weight * splat(row.expected));
    store(row.weights + j, kept);
    store(row.gradients + j, hn::IfThenElseZero(seen, dscore * splat(row.gradient_scale)));
  }
  for (; j < row.width; j += kLanes) {
    store(row.weights + j, zero());
    store(row.gradients + j, zero());
  }
}

// out += weights^T rows, for the block of queries that starts at `first`.
inline void add_to_keys(const Matrix& out, const AttentionHead& head, int64_t first, Rows weights, const Matrix& rows,
                        float* memory) {
  const Panels panels = pack_panels(memory, rows);
  const int64_t visible = head.visible(first + rows.rows - 1), started = first == 0 ? 0 : head.visible(first - 1);
  for (int64_t key = started; key < visible; ++key) std::fill_n(out.f32(key), out.columns, 0.0F);
  for (int64_t key = 0; key < visible; key += kTileRows) {
    const int64_t blind = std::max<int64_t>(head.first_to_see(key) - first, 0);  // queries that see none of these keys
    const Rows c{out.f32(key), out.row_stride};
    multiply({weights.data + blind * weights.stride + key, 1, weights.stride, panels.from_row(blind), c,
              std::min(kTileRows, visible - key), out.columns, rows.rows - blind, c});
  }
}

template <bool kDropout>
void attend_backward(const Attention& all, const AttentionGradients& gradients, const AttentionHead& head) {
  const Matrix query = head.of_queries(all.query), output = head.of_queries(all.output),
               doutput = head.of_queries(gradients.doutput);
  const Matrix dquery = head.of_queries(gradients.dquery), dkey = head.of_keys(gradients.dkey),
               dvalue = head.of_keys(gradients.dvalue);
  const Matrix bias = head.of_bias(all.bias), dbias = head.of_bias(gradients.dbias);
  for (int64_t key = 0; head.queries == 0 && key < head.keys; ++key) {
    for (const Matrix& unseen : {dkey, dvalue}) std::fill_n(unseen.f32(key), head.size, 0.0F);
  }

  const int64_t stride = score_stride(head.keys), across = panels_size(head.size, head.keys),
                along = panels_size(head.keys, head.size);
  const int64_t block_size = panels_size(kQueryBlock, head.size);
  Carver memory(2 * across + along + 2 * kQueryBlock * stride + block_size);
  const Panels keys_across = pack_panels(memory.take(across), head.of_keys(all.key).transposed());
  const Panels keys_along = pack_panels(memory.take(along), head.of_keys(all.key));
  const Panels values_across = pack_panels(memory.take(across), head.of_keys(all.value).transposed());
  const Rows weights{memory.take(kQueryBlock * stride), stride}, dscores{memory.take(kQueryBlock * stride), stride};
  float* packed_block = memory.take(block_size);
  const Matrix statistics = head.statistics();
  const auto scale = static_cast<float>(all.scale), kept_scale = static_cast<float>(1 / (1 - all.dropout));

  for (int64_t block = 0; block < head.queries; block += kQueryBlock) {
    const int64_t end = std::min(block + kQueryBlock, head.queries);
    for (int64_t first = block; first < end; first += kTileRows) {
      const int64_t count = std::min(kTileRows, end - first), visible = head.visible(first + count - 1);
      const Rows p{weights.data + (first - block) * stride, stride},
          ds{dscores.data + (first - block) * stride, stride};
      dot_with_visible(p, query.take_rows(first, count), keys_across, visible);
      dot_with_visible(ds, doutput.take_rows(first, count), values_across, visible);
      for (int64_t i = first; i < first + count; ++i) {
        float *p_row = p.data + (i - first) * stride, *ds_row = ds.data + (i - first) * stride;
        const int64_t seen = head.visible(i);
        differentiate<kDropout>({p_row, ds_row, seen, std::min(seen + kTileRows, head.keys),
                                 add_bias(p_row, seen, all.scale, bias, i), statistics.f32(i)[0], statistics.f32(i)[1],
                                 dot(output.f32(i), doutput.f32(i), head.size), dbias ? 1 : scale, kept_scale},
                                {kDropout ? head.dropout_row(i) : 0, all.dropout});
        if (!dbias) continue;
        add_row(dbias.f32(i), ds_row, seen);
        scale_row(ds_row, seen, scale);
      }
      mix_visible(dquery.take_rows(first, count), ds, keys_along, visible);
    }
    add_to_keys(dvalue, head, block, weights, doutput.take_rows(block, end - block), packed_block);
    add_to_keys(dkey, head, block, dscores, query.take_rows(block, end - block), packed_block);
  }
}

inline void attention(const Attention& all) {
  parallel_for(all.sequences() * all.heads, [&](int64_t task) {
    (all.dropout > 0 ? attend<true> : attend<false>)(all, {all, task / all.heads, task % all.heads});
  });
}

inline void attention_backward(const Attention& all, const AttentionGradients& gradients) {
  // All sequences add to the gradient of a head's bias, so then one task takes them all, in order.
  const int64_t per_task = gradients.dbias ? std::max<int64_t>(all.sequences(), 1) : 1;
  parallel_for(all.sequences() / per_task * all.heads, [&](int64_t task) {
    for (int64_t i = 0; i < per_task; ++i) {
      const AttentionHead head(all, task / all.heads * per_task + i, task % all.heads);
      (all.dropout > 0 ? attend_backward<true> : attend_backward<false>)(all, gradients, head);
    }
  });
}

}  // namespace heed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
