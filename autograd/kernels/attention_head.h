#pragma once

#include <heed/autograd/kernels/dropout_mask.h>
#include <heed/autograd/kernels/kernels.h>

#include <algorithm>

namespace heed::kernels {

// One head of one sequence: the unit of attention's work. It cuts its part out of the packed matrices.
class AttentionHead {
 public:
  AttentionHead(const Attention& all, int64_t sequence, int64_t head)
      : queries(all.query_offsets[sequence + 1] - all.query_offsets[sequence]),
        keys(all.key_offsets[sequence + 1] - all.key_offsets[sequence]),
        size(all.query.columns / all.heads),
        all_(all),
        sequence_(sequence),
        head_(head),
        lane_(lane_key(all.dropout_site, all.first_example + sequence, head)) {}

  Matrix of_queries(const Matrix& packed) const { return cut(packed, all_.query_offsets[sequence_], queries, head_); }
  Matrix of_keys(const Matrix& packed) const {
    return cut(packed, all_.key_offsets[sequence_], keys, head_ / all_.group());
  }
  Matrix of_bias(const Matrix& bias) const {
    return bias ? bias.take_rows(head_ * (bias.rows / all_.heads), queries) : bias;
  }
  Matrix statistics() const {
    return all_.statistics.take_rows(head_ * all_.query.rows + all_.query_offsets[sequence_], queries);
  }

  // A query sees the keys from the first of these up to the second. Neither falls from one query to the next.
  int64_t first_visible(int64_t query) const {
    return all_.window == 0 ? 0 : std::clamp<int64_t>(query + earlier() + 1 - all_.window, 0, keys);
  }
  int64_t visible(int64_t query) const { return std::clamp<int64_t>(query + earlier() + reach(), 0, keys); }
  int64_t first_to_see(int64_t key) const { return std::max<int64_t>(key + 1 - earlier() - reach(), 0); }
  uint64_t dropout_row(int64_t query) const { return row_key(lane_, query); }

  const int64_t queries, keys, size;

 private:
  int64_t earlier() const { return all_.causal ? keys - queries : 0; }  // keys before the first query's own
  int64_t reach() const { return all_.causal ? 1 : all_.window == 0 ? keys : all_.window; }

  Matrix cut(const Matrix& packed, int64_t first, int64_t count, int64_t head) const {
    return packed.take_rows(first, count).take_columns(head * size, size);
  }

  const Attention& all_;
  int64_t sequence_, head_;
  RandomKey lane_;
};

}  // namespace heed::kernels
