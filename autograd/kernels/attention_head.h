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

  Matrix of_queries(const Matrix& packed) const { return cut(packed, all_.query_offsets[sequence_], queries); }
  Matrix of_keys(const Matrix& packed) const { return cut(packed, all_.key_offsets[sequence_], keys); }
  Matrix of_bias(const Matrix& bias) const {
    return bias ? bias.take_rows(head_ * (bias.rows / all_.heads), queries) : bias;
  }
  Matrix statistics() const {
    return all_.statistics.take_rows(head_ * all_.query.rows + all_.query_offsets[sequence_], queries);
  }

  // A query sees the keys before this one.
  int64_t visible(int64_t query) const { return all_.causal ? std::max<int64_t>(query + 1 + keys - queries, 0) : keys; }
  int64_t first_to_see(int64_t key) const { return all_.causal ? std::max<int64_t>(key + queries - keys, 0) : 0; }
  uint64_t dropout_row(int64_t query) const { return row_key(lane_, query); }

  const int64_t queries, keys, size;

 private:
  Matrix cut(const Matrix& packed, int64_t first, int64_t count) const {
    return packed.take_rows(first, count).take_columns(head_ * size, size);
  }

  const Attention& all_;
  int64_t sequence_, head_;
  RandomKey lane_;
};

}  // namespace heed::kernels
