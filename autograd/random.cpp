#include <heed/autograd/random.h>

namespace heed {
namespace {

thread_local RandomState current;

}  // namespace

RandomKey RandomKey::operator/(std::string_view name) const {
  RandomKey key = *this / name.size();
  for (const char letter : name) key = key / static_cast<unsigned char>(letter);
  return key;
}

RandomState random_state() { return current; }

void set_random_state(const RandomState& state) { current = state; }

RandomKey next_random_key() { return RandomKey(current.seed) / current.step / current.site++; }

}  // namespace heed
