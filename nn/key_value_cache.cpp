#include <heed/autograd/ops.h>
#include <heed/autograd/scopes.h>
#include <heed/nn/key_value_cache.h>

namespace heed::nn {

namespace {

// Writes `rows` after the first `length` rows of `store`. Doubling the room keeps the copying linear.
void append_rows(Tensor& store, int64_t length, const Tensor& rows) {
  const int64_t end = length + rows.shape(0);
  if (!store || store.shape(0) < end) {
    const Tensor larger = zeros({2 * end, rows.shape(1)}, rows.dtype());
    if (store) slice(larger, 0, 0, length).assign(slice(store, 0, 0, length));
    store = larger;
  }
  slice(store, 0, length, end).assign(rows);
}

}  // namespace

KeyValueCache::KeyValueCache(const KeyValueCache& other) {
  if (other.keys_) append(other.keys(), other.values());
}

KeyValueCache& KeyValueCache::operator=(const KeyValueCache& other) { return *this = KeyValueCache(other); }

void KeyValueCache::append(const Tensor& keys, const Tensor& values) {
  append_rows(keys_, length_, keys);
  append_rows(values_, length_, values);
  length_ += keys.shape(0);
}

Tensor KeyValueCache::keys() const { return slice(keys_, 0, 0, length_); }

Tensor KeyValueCache::values() const { return slice(values_, 0, 0, length_); }

}  // namespace heed::nn
