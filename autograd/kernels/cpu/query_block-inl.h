// Attention takes its queries in blocks, and holds their scores transposed: a row for each key, a lane for each query.
// So softmax never sums across the lanes of a vector, which would take most of a short sequence's time.
#if defined(HEED_KERNELS_QUERY_BLOCK_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef HEED_KERNELS_QUERY_BLOCK_INL_H
#undef HEED_KERNELS_QUERY_BLOCK_INL_H
#else
#define HEED_KERNELS_QUERY_BLOCK_INL_H
#endif

#include <heed/autograd/kernels/attention_head.h>
#include <heed/autograd/kernels/cpu/functions-inl.h>
#include <heed/autograd/kernels/cpu/packing-inl.h>

#include <utility>

HWY_BEFORE_NAMESPACE();
namespace heed::kernels::HWY_NAMESPACE {

constexpr int64_t kQueryBlock = 4 * kLine;

// Hands out one scratch buffer in parts. Their sizes are multiples of a cache line.
class Carver {
 public:
  explicit Carver(int64_t size) : next_(scratch(size)) {}
  float* take(int64_t size) { return std::exchange(next_, next_ + size); }

 private:
  float* next_;
};

template <typename Element>
constexpr bool kIsBf16 = std::is_same_v<Element, Half>;
template <typename Element>
constexpr Precision kPrecisionOf = kIsBf16<Element> ? Precision::bf16 : Precision::f32;

// What one vector of queries may see, and what dropout hides from them.
struct QueryLanes {
  Integers first, visible;  // the keys from the one up to the other
  int64_t first_for_all, end_for_all;
  Words lower_half, upper_half;  // of their dropout rows
  int32_t threshold;

  HWY_INLINE Mask sees(int64_t key) const {
    const Integers all = hn::Set(kIntegers, static_cast<int32_t>(key));
    return hn::RebindMask(kFloats, hn::AndNot(all < first, all < visible));
  }
  // For the keys from `key` on.
  HWY_INLINE Bundle if_seen(int64_t key, const Bundle& x, Vec otherwise = zero()) const {
    if (key >= first_for_all && key + kBundled <= end_for_all) return x;
    return bundle_of([&](int64_t i)
                         HEED_INLINE_LAMBDA { return hn::IfThenElse(sees(key + i), x.parts[i], otherwise); });
  }
  HWY_INLINE Bundle if_kept(int64_t key, const Bundle& x) const {
    return bundle_of([&](int64_t i) HEED_INLINE_LAMBDA {
      const Words counters = lower_half + hn::Set(kWords, static_cast<uint32_t>(key + i) * kChannelStep);
      return hn::IfThenZeroElse(dropped(counters, upper_half, threshold), x.parts[i]);
    });
  }
};

// A block is made of groups of kLine queries. A causal group skips the keys that none of its queries sees.
class QueryBlock {
 public:
  QueryBlock(const Attention& all, const AttentionHead& head, int64_t first_query)
      : first(first_query),
        count(std::min(kQueryBlock, head.queries - first_query)),
        head_(head),
        threshold_(drop_threshold(all.dropout)) {
    for (int64_t i = 0; i < count; ++i) visible_[i] = static_cast<int32_t>(head.visible(first + i));
    for (int64_t i = 0; all.window > 0 && i < count; ++i)
      first_visible_[i] = static_cast<int32_t>(head.first_visible(first + i));
    for (int64_t i = 0; all.dropout > 0 && i < count; ++i) {
      const uint64_t row = head.dropout_row(first + i);
      lower_half_[i] = static_cast<uint32_t>(row), upper_half_[i] = static_cast<uint32_t>(row >> 32);
    }
  }

  Matrix of(const Matrix& packed) const { return head_.of_queries(packed).take_rows(first, count); }
  int64_t first_key() const { return first_visible_[0] / kLine * kLine; }  // a window skips those before it
  int64_t keys() const { return visible_[count - 1]; }
  int64_t keys_of_group(int64_t group) const { return visible_[std::min(group + kLine, count) - 1]; }
  int64_t first_group_to_see(int64_t key) const {
    return std::max<int64_t>(head_.first_to_see(key) - first, 0) / kLine * kLine;
  }

  HWY_INLINE QueryLanes lanes(int64_t query) const {
    return {hn::LoadU(kIntegers, first_visible_ + query),
            hn::LoadU(kIntegers, visible_ + query),
            first_visible_[std::min(query + kLanes, count) - 1],
            query + kLanes <= count ? visible_[query] : 0,
            hn::LoadU(kWords, lower_half_ + query),
            hn::LoadU(kWords, upper_half_ + query),
            threshold_};
  }

  // The block's part of the bias as [keys][kQueryBlock], or null.
  float* transposed_bias(const Matrix& bias, float* memory) const {
    if (!bias) return nullptr;
    pack_panels(memory, head_.of_bias(bias).take_rows(first, count).take_columns(0, keys()).transposed(),
                Precision::f32, kQueryBlock);
    return memory;
  }

  // The products of a group of keys (or values) with the queries (or gradients) that see any of them. `to` starts at
  // the first of these keys, and at query 0.
  void multiply_keys(float* to, Left all_keys, int64_t key, Panels queries, Precision precision) const {
    const int64_t group = first_group_to_see(key), end = std::min(kLine, keys() - key);
    Strip strip{{},       queries.from_column(group),      {},
                0,        round_up(count, kLanes) - group, words_in(head_.size, precision),
                precision};
    for (int64_t i = 0; i < end; i += strip.rows) {
      strip.a = all_keys.from_row(key + i), strip.c = {to + i * kQueryBlock + group, kQueryBlock},
      strip.rows = strip_rows(end - i);
      multiply(strip);
    }
  }

  // out = factor * weights rows, for one group. `weights` is [words of keys][kQueryBlock], and `sums` is room for a
  // strip.
  template <typename Element>
  void mix(const Matrix& out, int64_t group, const float* weights, Panels rows, const float* factors,
           float* sums) const {
    const int64_t end = std::min(group + kLine, count), size = head_.size, stride = round_up(size, kLanes);
    constexpr Precision kPrecision = kPrecisionOf<Element>;
    const int64_t skipped = words_in(first_key(), kPrecision),
                  words = words_in(keys_of_group(group), kPrecision) - skipped;
    for (int64_t query = group, taken = 0; query < end; query += taken) {
      taken = strip_rows(end - query);
      multiply({{weights + skipped * kQueryBlock + query, 1, kQueryBlock},
                rows.from_word(skipped),
                {sums, stride},
                taken,
                stride,
                words,
                kPrecision});
      for (int64_t i = 0; i < taken; ++i) {
        Element* to = row_of<Element>(out, query + i);
        const Vec factor = splat(factors[query + i]);
        for_vectors(size, [&](int64_t j, auto lanes) { store(to + j, load(sums + i * stride + j) * factor, lanes); });
      }
    }
  }

  const int64_t first, count;

 private:
  const AttentionHead& head_;
  int32_t threshold_;
  int32_t first_visible_[kQueryBlock] = {}, visible_[kQueryBlock] = {};
  uint32_t lower_half_[kQueryBlock] = {}, upper_half_[kQueryBlock] = {};
};

// Stores a bundle of keys from `key` on as words, in a column of [words of keys][kQueryBlock].
template <typename Element>
HWY_INLINE void store_by_keys(float* column, int64_t key, const Bundle& weights) {
#pragma GCC unroll 4
  for (int64_t i = 0; i < kBundled; i += kIsBf16<Element> ? 2 : 1) {
    const Vec word = kIsBf16<Element> ? pairs_across(weights.parts[i], weights.parts[i | 1]) : weights.parts[i];
    store(column + words_in(key + i, kPrecisionOf<Element>) * kQueryBlock, word);
  }
}

// A head's rows are short and far apart, so the processor does not fetch them ahead. This does it for the head that
// comes next, a group of rows at a time.
class NextHead {
 public:
  NextHead(const Attention& all, int64_t sequence, int64_t head, std::initializer_list<Matrix> of_queries,
           std::initializer_list<Matrix> of_keys) {
    if (sequence >= all.sequences()) return;
    const AttentionHead next(all, sequence, head);
    for (const Matrix& packed : of_queries) matrices_[count_++] = next.of_queries(packed);
    for (const Matrix& packed : of_keys) matrices_[count_++] = next.of_keys(packed);
  }

  void fetch_group() {
    for (int64_t i = 0; i < count_; ++i)
      prefetch_rows<2>(matrices_[i], row_, std::min(kLine, matrices_[i].rows - row_), 0, matrices_[i].columns);
    row_ += kLine;
  }

 private:
  Matrix matrices_[8];
  int64_t count_ = 0, row_ = 0;
};

}  // namespace heed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
