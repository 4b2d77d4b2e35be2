#include <heed/autograd/error.h>
#include <heed/autograd/ops.h>
#include <heed/autograd/scopes.h>
#include <heed/nn/key_value_cache.h>

namespace heed::nn {

namespace {

// Writes `rows` after the first `length` of each sequence in `store`. Doubling the room keeps the copying linear.
void append_rows(Tensor& store, int64_t length, const Tensor& rows) {
  const int64_t end = length + rows.shape(1);
  if (!store || store.shape(1) < end) {
    const Tensor larger = zeros({rows.shape(0), std::max(end, 2 * length), rows.shape(2)}, rows.dtype());
    if (store) slice(larger, 1, 0, length).assign(slice(store, 1, 0, length));
    store = larger;
  }
  slice(store, 1, length, end).assign(rows);
}

Tensor packed(const Tensor& store, int64_t length) { return reshape(slice(store, 1, 0, length), {-1, store.shape(2)}); }

}  // namespace

KeyValueCache::KeyValueCache(const KeyValueCache& other) {
  if (other.keys_) append(other.keys(), other.values(), other.sequences());
}

KeyValueCache& KeyValueCache::operator=(const KeyValueCache& other) { return *this = KeyValueCache(other); }

void KeyValueCache::append(const Tensor& keys, const Tensor& values) {
  append(keys, values, Sequences::uniform(1, keys.shape(0)));
}

void KeyValueCache::append(const Tensor& keys, const Tensor& values, const Sequences& sequences) {
  const int64_t count = sequences.count(), added = sequences.longest();
  if (grad_enabled() && (keys.requires_grad() || values.requires_grad()))
    fail("no gradient flows through a cache; use it under NoGrad or Evaluating, and train without one");
  if (count * added != sequences.tokens()) fail("a cache holds one sequence, or several of equal length");
  if (keys_ && count != keys_.shape(0)) fail("this cache holds {} sequences, got {}", keys_.shape(0), count);
  append_rows(keys_, length_, reshape(keys, {count, added, keys.shape(-1)}));
  append_rows(values_, length_, reshape(values, {count, added, values.shape(-1)}));
  length_ += added;
}

void KeyValueCache::keep(const std::vector<int32_t>& sequences) {
  if (!keys_) return;
  keys_ = lookup(keys_, tensor(sequences));
  values_ = lookup(values_, tensor(sequences));
}

Sequences KeyValueCache::sequences() const { return Sequences::uniform(keys_ ? keys_.shape(0) : 0, length_); }

Tensor KeyValueCache::keys() const { return packed(keys_, length_); }

Tensor KeyValueCache::values() const { return packed(values_, length_); }

}  // namespace heed::nn
