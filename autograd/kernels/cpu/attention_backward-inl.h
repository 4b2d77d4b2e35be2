// Attention's backward pass. It computes the weights again, for a few keys at a time, while they stay in the L1 cache.
#if defined(HEED_KERNELS_ATTENTION_BACKWARD_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef HEED_KERNELS_ATTENTION_BACKWARD_INL_H
#undef HEED_KERNELS_ATTENTION_BACKWARD_INL_H
#else
#define HEED_KERNELS_ATTENTION_BACKWARD_INL_H
#endif

#include <heed/autograd/kernels/cpu/query_block-inl.h>

HWY_BEFORE_NAMESPACE();
namespace heed::kernels::HWY_NAMESPACE {

// Of one head of keys and values, and the query heads that share it.
template <typename Element>
class HeadBackward {
 public:
  HeadBackward(const Attention& all, const AttentionGradients& gradients, const AttentionHead& head,
               const NextHead& next)
      : all_(all), gradients_(gradients), head_(head), next_(next), stride_(round_up(head.size, kLine)) {
    const int64_t size_words = words_in(head.size, kPrecision), key_words = words_in(head.keys, kPrecision);
    const int64_t in_rows = word_rows_size(head.keys, size_words), in_panels = panels_size(key_words, head.size);
    const int64_t totals = head.keys * stride_, scores = round_up(head.keys, kLine) * kQueryBlock;
    block_size_ =
        std::max(panels_size(size_words, kQueryBlock), panels_size(words_in(kQueryBlock, kPrecision), head.size));
    Carver memory(2 * in_rows + in_panels + 2 * totals + 2 * scores + 4 * block_size_ + kTileRows * stride_);
    keys_ = word_rows(memory.take(in_rows), head.of_keys(all.key), kPrecision);
    values_ = word_rows(memory.take(in_rows), head.of_keys(all.value), kPrecision);
    key_panels_ = pack_panels(memory.take(in_panels), head.of_keys(all.key), kPrecision);
    dkey_ = memory.take(totals), dvalue_ = memory.take(totals);
    blocks_ = memory.take(4 * block_size_), sums_ = memory.take(kTileRows * stride_);
    dscores_ = memory.take(scores), packed_bias_ = memory.take(scores);
    std::fill_n(dkey_, 2 * totals, 0.0F);
  }

  void add(const AttentionHead& head) {
    for (int64_t first = 0; first < head.queries; first += kQueryBlock) run_block({all_, head, first}, head);
  }

  void finish() const {
    const Matrix dkey = head_.of_keys(gradients_.dkey), dvalue = head_.of_keys(gradients_.dvalue);
    for (int64_t key = 0; key < head_.keys; ++key) {
      convert_row(row_of<Element>(dkey, key), dkey_ + key * stride_, head_.size);
      convert_row(row_of<Element>(dvalue, key), dvalue_ + key * stride_, head_.size);
    }
  }

 private:
  static constexpr Precision kPrecision = kPrecisionOf<Element>;

  void run_block(const QueryBlock& block, const AttentionHead& head) {
    const Matrix query = block.of(all_.query), doutput = block.of(gradients_.doutput);
    const Panels doutput_across = pack_panels(blocks_, doutput.transposed(), kPrecision);
    read_statistics(block, head.statistics().f32(block.first), doutput_across,
                    pack_panels(blocks_ + block_size_, block.of(all_.output).transposed(), kPrecision));
    const Panels query_across = pack_panels(blocks_ + block_size_, query.transposed(), kPrecision);
    const Panels query_along = pack_panels(blocks_ + 2 * block_size_, query, kPrecision);
    const Panels doutput_along = pack_panels(blocks_ + 3 * block_size_, doutput, kPrecision);
    bias_ = block.transposed_bias(all_.bias, packed_bias_);

    for (int64_t key = block.first_key(); key < block.keys(); key += kLine) {
      const int64_t rows = std::min(kLine, block.keys() - key), group = block.first_group_to_see(key);
      if (key < kQueryBlock) next_.fetch_group();
      block.multiply_keys(scores_, keys_, key, query_across, kPrecision);
      block.multiply_keys(dweights_, values_, key, doutput_across, kPrecision);
      all_.dropout > 0 ? differentiate<true>(block, key, rows, group) : differentiate<false>(block, key, rows, group);
      const auto add_to = [&](float* totals, const Element* weights, Panels queries) {
        const Left a{reinterpret_cast<const float*>(weights + group), words_in(kQueryBlock, kPrecision), 1};
        Strip strip{{},
                    queries.from_word(words_in(group, kPrecision)),
                    {},
                    0,
                    round_up(head_.size, kLanes),
                    words_in(block.count - group, kPrecision),
                    kPrecision};
        for (int64_t i = 0; i < rows; i += strip.rows) {
          strip.a = a.from_row(i), strip.c = strip.addend = {totals + (key + i) * stride_, stride_},
          strip.rows = strip_rows(rows - i);
          multiply(strip);
        }
      };
      add_to(dvalue_, weights_by_query_, doutput_along);
      add_to(dkey_, dscores_by_query_, query_along);
    }

    float ones[kQueryBlock];
    std::fill_n(ones, kQueryBlock, 1.0F);
    for (int64_t group = 0; group < block.count; group += kLine)
      block.mix<Element>(block.of(gradients_.dquery), group, dscores_, key_panels_, ones, sums_);
    if (gradients_.dbias) add_to_dbias(block, head);
  }

  void read_statistics(const QueryBlock& block, const float* statistics, Panels doutput, Panels output) {
    for (int64_t i = 0; i < block.count; ++i) most_[i] = statistics[2 * i], shares_[i] = statistics[2 * i + 1];
    for (int64_t query = 0; query < block.count; query += kLanes) {
      const float *a = doutput.from_column(query).data, *b = output.from_column(query).data;
      Vec sum = zero();
      for (int64_t k = 0; k < words_in(head_.size, kPrecision); ++k)
        sum = multiply_add_words(kPrecision, load(a + k * kPanelWidth), load(b + k * kPanelWidth), sum);
      store(expected_ + query, sum);
    }
  }

  // From the scores and dweights of the keys from `first` on, to their weights and dscores. The bias, once read, makes
  // room for its gradient.
  template <bool kDropout>
  HWY_NOINLINE void differentiate(const QueryBlock& block, int64_t first, int64_t rows, int64_t group) {
    const Vec scale = splat(all_.scale), kept_scale = splat(1 / (1 - all_.dropout));
    float *bias = bias_, *dscores = dscores_;
    for (int64_t query = group, end = block.count; query < end; query += kLanes) {
      const QueryLanes lanes = block.lanes(query);
      const Vec most = load(most_ + query), share = load(shares_ + query), expected = load(expected_ + query);
      for (int64_t key = first; key < first + rows; key += kBundled) {
        const int64_t place = (key - first) * kQueryBlock + query;
        Bundle score = load_bundle(scores_ + place, kQueryBlock) * scale;
        if (bias) score = score + load_bundle(bias + key * kQueryBlock + query, kQueryBlock);
        // A lone query's scores were summed in another order, so one of them may lie just above its largest.
        const Bundle below = each([](Vec x) HEED_INLINE_LAMBDA { return hn::Min(zero(), x); }, score - most);
        const Bundle weight = lanes.if_seen(key, bounded_exp(below) * share);
        const Bundle kept = kDropout ? lanes.if_kept(key, weight * kept_scale) : weight;
        const Bundle dscore = lanes.if_seen(
            key, multiply_add(kept, load_bundle(dweights_ + place, kQueryBlock), weight * hn::Neg(expected)));
        if (bias) store_bundle(bias + key * kQueryBlock + query, dscore, kQueryBlock);
        const Bundle scaled = dscore * scale;
        store_by_keys<Element>(dscores + query, key, scaled);
#pragma GCC unroll 4
        for (int64_t i = 0; i < kBundled; ++i) {
          store(weights_by_query_ + place + i * kQueryBlock, kept.parts[i]);
          store(dscores_by_query_ + place + i * kQueryBlock, scaled.parts[i]);
        }
      }
    }
  }

  void add_to_dbias(const QueryBlock& block, const AttentionHead& head) const {
    if (block.keys() == 0) return;
    const int64_t width = round_up(block.keys(), kLine);
    const Pointer transposed{reinterpret_cast<std::byte*>(bias_), DType::f32};
    pack_panels(dscores_, {transposed, block.count, block.keys(), 1, kQueryBlock}, Precision::f32, width);
    const Matrix dbias = head.of_bias(gradients_.dbias);
    for (int64_t i = 0; i < block.count; ++i) {
      const int64_t query = block.first + i, first = head.first_visible(query);
      add_row(dbias.f32(query) + first, dscores_ + i * width + first, head.visible(query) - first);
    }
  }

  const Attention& all_;
  const AttentionGradients& gradients_;
  const AttentionHead& head_;
  NextHead next_;
  int64_t stride_, block_size_;
  Left keys_, values_;
  Panels key_panels_;
  float *dkey_, *dvalue_;  // [keys][stride_]
  float* dscores_;         // [words of keys][kQueryBlock]
  float *blocks_, *sums_, *packed_bias_, *bias_ = nullptr;

  // Of the block's queries. `expected` is sum(weights * dweights), which equals dot(output, doutput).
  alignas(64) float most_[kQueryBlock] = {}, shares_[kQueryBlock] = {}, expected_[kQueryBlock] = {};
  // Of a group of keys: [kLine][kQueryBlock].
  alignas(64) float scores_[kLine * kQueryBlock], dweights_[kLine * kQueryBlock];
  alignas(64) Element weights_by_query_[kLine * kQueryBlock], dscores_by_query_[kLine * kQueryBlock];
};

template <typename Element>
void attention_backward(const Attention& all, const AttentionGradients& gradients) {
  // All sequences add to the gradient of a head's bias, so then one task takes them all, in order.
  const int64_t per_task = gradients.dbias ? std::max<int64_t>(all.sequences(), 1) : 1;
  const int64_t group = all.group(), heads = all.heads / group;  // of keys
  parallel_for(all.sequences() / per_task * heads, [&](int64_t task) {
    for (int64_t i = 0; i < per_task; ++i) {
      const int64_t sequence = task / heads * per_task + i, first = task % heads * group;
      const int64_t next = per_task > 1 ? task + (i + 1) * heads : task + 1;
      const NextHead upcoming(all, next / heads, next % heads * group,
                              {all.query, all.output, gradients.doutput, gradients.dquery},
                              {all.key, all.value, gradients.dkey, gradients.dvalue});
      const AttentionHead shared(all, sequence, first);
      HeadBackward<Element> backward(all, gradients, shared, upcoming);
      for (int64_t head = first; head < first + group; ++head) backward.add({all, sequence, head});
      backward.finish();
    }
  });
}

}  // namespace heed::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
