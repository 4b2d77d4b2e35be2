#pragma once

#include <heed/autograd/random.h>

#include <bit>
#include <cstdint>
#include <utility>

namespace heed::data::detail {

// Element `index` of a random order of [0, count), found without storing the order. A Feistel network shuffles the
// numbers below a power of four; applying it again until the result is below `count` shuffles just those.
inline int64_t shuffled(int64_t index, int64_t count, RandomKey key) {
  constexpr uint64_t kRounds = 6;
  const int half_bits = static_cast<int>(std::bit_width(static_cast<uint64_t>(count)) + 1) / 2;
  const uint64_t mask = (uint64_t{1} << half_bits) - 1;
  do {
    uint64_t high = index >> half_bits;
    uint64_t low = index & mask;
    for (uint64_t round = 0; round < kRounds; ++round) {
      high = std::exchange(low, high ^ ((key / round / low).bits() & mask));
    }
    index = static_cast<int64_t>(high << half_bits | low);
  } while (index >= count);
  return index;
}

}  // namespace heed::data::detail
