#include <heed/autograd/error.h>
#include <heed/autograd/ops.h>
#include <heed/autograd/scopes.h>
#include <heed/nn/attention.h>

#include <algorithm>
#include <numeric>

namespace heed::nn {

// Only the new tokens are projected. Their queries see the keys and values of all so far.
Tensor MultiHeadAttention::cached(const Tensor& x, const Sequences& sequences, const AttentionOptions& how,
                                  KeyValueCache& cache) const {
  const std::vector<int32_t> positions = cache.positions(sequences);
  const Tensor q = query_rotary_(query_norm_(query_(x)), positions), k = key_rotary_(key_norm_(key_(x)), positions);
  cache.append(k, value_(x), sequences);
  return output_(attention(q, cache.keys(), cache.values(), cache.readers(), cache.sequences(), how));
}

// The memory never changes, so it is projected once.
Tensor MultiHeadAttention::cached(const Tensor& x, const Sequences& sequences, const Tensor& memory,
                                  const Sequences& remembered, KeyValueCache& cache) const {
  if (cache.length() == 0) cache.append(key_rotary_(key_norm_(key_(memory)), remembered.positions()), value_(memory));
  const Tensor q = query_rotary_(query_norm_(query_(x)), sequences.positions());
  return output_(attention(q, cache.keys(), cache.values(), sequences, remembered, options(Mask::bidirectional)));
}

KeyValueCache::KeyValueCache(const KeyValueCache& other)
    : keys_(other.keys_ ? clone(other.keys_) : Tensor()),
      values_(other.values_ ? clone(other.values_) : Tensor()),
      stretches_(other.stretches_),
      sequences_(other.sequences_),
      readers_(other.readers_) {}

KeyValueCache& KeyValueCache::operator=(const KeyValueCache& other) { return *this = KeyValueCache(other); }

void KeyValueCache::check_count(const Sequences& added) const {
  if (keys_ && added.count() != std::ssize(stretches_))
    fail("this cache holds {} sequences, got {}", stretches_.size(), added.count());
}

std::vector<int32_t> KeyValueCache::positions(const Sequences& added) const {
  check_count(added);
  std::vector<int32_t> positions(added.tokens());
  for (int64_t i = 0; i < added.count(); ++i)
    std::iota(positions.begin() + added.start(i), positions.begin() + added.start(i + 1),
              static_cast<int32_t>(length(i)));
  return positions;
}

void KeyValueCache::append(const Tensor& keys, const Tensor& values) {
  append(keys, values, Sequences::uniform(1, keys.shape(0)));
}

void KeyValueCache::append(const Tensor& keys, const Tensor& values, const Sequences& added) {
  if (grad_enabled() && (keys.requires_grad() || values.requires_grad()))
    fail("no gradient flows through a cache; use it under NoGrad or Evaluating, and train without one");
  check_count(added);
  if (length() == 0) {
    keys_ = clone(keys);
    values_ = clone(values);
    stretches_.resize(added.count());
    for (int64_t i = 0; i < added.count(); ++i) stretches_[i] = {added.start(i), added.length(i), added.length(i)};
    return mark_gaps(added);
  }

  bool fits = true;
  for (int64_t i = 0; i < added.count(); ++i) fits = fits && length(i) + added.length(i) <= stretches_[i].room;
  if (!fits) {
    // Room in proportion to the length keeps the copying linear.
    const int64_t room = (length() + added.longest()) * 3 / 2;
    for (Stretch& stretch : stretches_) stretch.room = room;
    move_to_new_rows();
  }
  std::vector<int32_t> rows;
  rows.reserve(added.tokens());
  for (int64_t i = 0; i < added.count(); ++i) {
    for (int64_t token = 0; token < added.length(i); ++token)
      rows.push_back(static_cast<int32_t>(stretches_[i].start + stretches_[i].length++));
  }
  const Tensor ids = tensor(rows);
  assign_rows(keys_, ids, keys);
  assign_rows(values_, ids, values);
  mark_gaps(added);
}

void KeyValueCache::keep(const std::vector<int32_t>& sequences) {
  if (!keys_) return;
  std::vector<Stretch> kept;
  kept.reserve(sequences.size());
  for (const int32_t sequence : sequences) {
    if (sequence < 0 || sequence >= std::ssize(stretches_))
      fail("this cache holds {} sequences, so it cannot keep number {}", stretches_.size(), sequence);
    kept.push_back(stretches_[sequence]);
  }
  stretches_ = std::move(kept);
  // Sequences that only end leave gaps. Those that branch or change places, as beams do at each token, must move.
  if (std::adjacent_find(sequences.begin(), sequences.end(), std::greater_equal()) == sequences.end()) return;
  for (Stretch& stretch : stretches_) stretch.room = stretch.length + 1;
  if (length() > 0) move_to_new_rows();
}

void KeyValueCache::restart(int64_t sequence, int64_t kept) {
  if (keys_) stretches_.at(sequence).length = std::min(kept, length(sequence));
}

// Lays the stretches end to end, each with its room.
void KeyValueCache::move_to_new_rows() {
  std::vector<int32_t> sources;  // the old row of each new one; any will do for a gap
  for (Stretch& stretch : stretches_) {
    const int64_t start = std::ssize(sources);
    sources.resize(start + stretch.room);
    std::iota(sources.begin() + start, sources.begin() + start + stretch.length, static_cast<int32_t>(stretch.start));
    stretch.start = start;
  }
  const Tensor ids = tensor(sources);
  keys_ = lookup(keys_, ids);
  values_ = lookup(values_, ids);
}

// A long gap counts as several, because attention's bias has the size of the longest sequence.
void KeyValueCache::mark_gaps(const Sequences& added) {
  const int64_t longest = std::max<int64_t>(length(), 1);
  std::vector<int64_t> keys, queries;
  for (int64_t i = 0, row = 0; i < added.count(); row += length(i++)) {
    for (; row < stretches_[i].start; row += keys.back()) {
      keys.push_back(std::min(stretches_[i].start - row, longest));
      queries.push_back(0);
    }
    keys.push_back(length(i));
    queries.push_back(added.length(i));
  }
  sequences_ = Sequences(keys);
  readers_ = Sequences(queries);
}

int64_t KeyValueCache::length() const {
  int64_t longest = 0;
  for (const Stretch& stretch : stretches_) longest = std::max(longest, stretch.length);
  return longest;
}

Tensor KeyValueCache::keys() const { return slice(keys_, 0, 0, sequences_.tokens()); }

Tensor KeyValueCache::values() const { return slice(values_, 0, 0, sequences_.tokens()); }

}  // namespace heed::nn
