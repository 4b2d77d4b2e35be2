// Attention's forward pass. Of each query's softmax it keeps the largest score and 1 / sum, and no weights.
#if defined(HEED_KERNELS_ATTENTION_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef HEED_KERNELS_ATTENTION_INL_H
#undef HEED_KERNELS_ATTENTION_INL_H
#else
#define HEED_KERNELS_ATTENTION_INL_H
#endif

#include <heed/autograd/kernels/cpu/query_block-inl.h>
#include <heed/autograd/kernels/cpu/rows-inl.h>

#include <limits>

HWY_BEFORE_NAMESPACE();
namespace heed::kernels::HWY_NAMESPACE {

struct Softmax {
  Vec most, share;  // share is 1 / sum, or 0 for a query that sees no key
};

// Turns a column of scores into e^(score - most) in place, with dropped keys zero. Dividing is left for later.
template <typename Element, bool kDropout>
HWY_NOINLINE Softmax exponentiate(float* scores, const float* bias, int64_t first, int64_t keys, const QueryLanes lanes,
                                  float scale) {
  Vec most = splat(std::numeric_limits<float>::lowest()), sum = zero();
  for (int64_t key = first; key < keys; key += kBundled) {
    Bundle score = load_bundle(scores + key * kQueryBlock, kQueryBlock) * splat(scale);
    if (bias) score = score + load_bundle(bias + key * kQueryBlock, kQueryBlock);
    score = lanes.if_seen(key, score, splat(-INFINITY));
    store_bundle(scores + key * kQueryBlock, score, kQueryBlock);
    most = hn::Max(largest_of(score), most);
  }
  for (int64_t key = first; key < keys; key += kBundled) {
    const Bundle weight = bounded_exp(load_bundle(scores + key * kQueryBlock, kQueryBlock) - most);
    sum = sum + total_of(weight);
    store_by_keys<Element>(scores, key, kDropout ? lanes.if_kept(key, weight) : weight);
  }
  return {most, hn::IfThenZeroElse(sum == zero(), splat(1) / sum)};
}

template <typename Element>
void attend(const Attention& all, const AttentionHead& head, NextHead next) {
  constexpr Precision kPrecision = kPrecisionOf<Element>;
  const int64_t size_words = words_in(head.size, kPrecision), keys_size = word_rows_size(head.keys, size_words);
  const int64_t values_size = panels_size(words_in(head.keys, kPrecision), head.size),
                queries_size = panels_size(size_words, kQueryBlock);
  const int64_t scores_size = round_up(head.keys, kBundled) * kQueryBlock,
                sums_size = word_rows_size(kTileRows, head.size);
  Carver memory(keys_size + values_size + queries_size + 2 * scores_size + sums_size);
  const Left keys = word_rows(memory.take(keys_size), head.of_keys(all.key), kPrecision);
  const Panels values = pack_panels(memory.take(values_size), head.of_keys(all.value), kPrecision);
  float *packed_queries = memory.take(queries_size), *sums = memory.take(sums_size);
  float *scores = memory.take(scores_size), *packed_bias = memory.take(scores_size);
  const auto softmax = all.dropout > 0 ? exponentiate<Element, true> : exponentiate<Element, false>;
  const auto kept_scale = static_cast<float>(1 / (1 - all.dropout));

  for (int64_t first = 0; first < head.queries; first += kQueryBlock) {
    const QueryBlock block(all, head, first);
    const Panels queries = pack_panels(packed_queries, block.of(all.query).transposed(), kPrecision);
    const float* bias = block.transposed_bias(all.bias, packed_bias);
    for (int64_t key = block.first_key(); key < block.keys(); key += kLine)
      block.multiply_keys(scores + key * kQueryBlock, keys, key, queries, kPrecision);
    float most[kQueryBlock], shares[kQueryBlock], factors[kQueryBlock];
    const Matrix output = block.of(all.output);
    for (int64_t group = 0; group < block.count; group += kLine) {
      next.fetch_group();
      for (int64_t query = group; query < std::min(group + kLine, block.count); query += kLanes) {
        const Softmax row = softmax(scores + query, bias ? bias + query : nullptr, block.first_key(),
                                    block.keys_of_group(group), block.lanes(query), static_cast<float>(all.scale));
        store(most + query, row.most);
        store(shares + query, row.share);
        store(factors + query, row.share * splat(kept_scale));
      }
      block.mix<Element>(output, group, scores, values, factors, sums);
    }
    float* statistics = head.statistics().f32(first);
    for (int64_t i = 0; i < block.count; ++i) statistics[2 * i] = most[i], statistics[2 * i + 1] = shares[i];
  }
}

// A lone query, as in generation, reads each key and each value once and in place.
template <typename Element>
void attend_alone(const Attention& all, const AttentionHead& head) {
  const int64_t size = head.size, first = head.first_visible(0), keys = head.visible(0) - first;
  const Matrix key = head.of_keys(all.key).take_rows(first, keys),
               value = head.of_keys(all.value).take_rows(first, keys);
  const Matrix bias = head.of_bias(all.bias);
  float *query = scratch(round_up(size, kLanes) + keys), *weights = query + round_up(size, kLanes);
  convert_row(query, row_of<Element>(head.of_queries(all.query), 0), size);
  for (int64_t j = 0; j < keys; ++j) {
    const Element* row = row_of<Element>(key, j);
    prefetch_rows<2>(value, j, 1, 0, size);
    prefetch_rows(key, j + kLine / 2, 1, 0, size);
    Vec sum = zero();
    for_vectors(size,
                [&](int64_t i, auto lanes) { sum = hn::MulAdd(load(query + i, lanes), load(row + i, lanes), sum); });
    weights[j] = sum_of(sum) * static_cast<float>(all.scale) + (bias ? bias.f32()[first + j] : 0);
  }
  const auto [most, sum] = exponentiate_row(weights, weights, keys);
  const float share = sum == 0 ? 0 : 1 / sum;
  if (kIsBf16<Element>) {
    for_vectors(keys, [&](int64_t j, auto lanes) {
      store(weights + j, first_of_pair(pairs_across(load(weights + j, lanes), zero())), lanes);
    });
  }
  for (int64_t j = 0; all.dropout > 0 && j < keys; ++j)
    weights[j] *= static_cast<float>(dropout_factor(head.dropout_row(0), first + j, all.dropout));

  Element* output = row_of<Element>(head.of_queries(all.output), 0);
  int64_t i = 0;
  for (; i + kBundled * kLanes <= size; i += kBundled * kLanes) {
    Bundle mixed = bundle_of([](int64_t) HEED_INLINE_LAMBDA { return zero(); });
    for (int64_t j = 0; j < keys; ++j) {
      const auto part = [row = row_of<Element>(value, j) + i](int64_t n)
                            HEED_INLINE_LAMBDA { return load(row + n * kLanes); };
      mixed = multiply_add(splat(weights[j]), bundle_of(part), mixed);
    }
    store_bundle(output + i, mixed * splat(share));
  }
  for_vectors(size - i, [&](int64_t n, auto lanes) {
    Vec mixed = zero();
    for (int64_t j = 0; j < keys; ++j)
      mixed = hn::MulAdd(splat(weights[j]), load(row_of<Element>(value, j) + i + n, lanes), mixed);
    store(output + i + n, mixed * splat(share), lanes);
  });
  head.statistics().f32()[0] = most;
  head.statistics().f32()[1] = share;
}

template <typename Element>
void attention(const Attention& all) {
  parallel_for(all.sequences() * all.heads, [&](int64_t task) {
    const AttentionHead head(all, task / all.heads, task % all.heads);
    if (head.queries == 0) return;  // such as a gap in a key-value cache
    if (head.queries == 1) return attend_alone<Element>(all, head);
    attend<Element>(
        all, head,
        {all, (task + 1) / all.heads, (task + 1) % all.heads, {all.query, all.output}, {all.key, all.value}});
  });
}

}  // namespace heed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
