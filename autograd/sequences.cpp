#include <heed/autograd/error.h>
#include <heed/autograd/sequences.h>

#include <algorithm>

namespace heed {

Sequences::Sequences(const std::vector<int64_t>& lengths) {
  for (const int64_t length : lengths) {
    if (length < 0) fail("a sequence cannot have the length {}", length);
    offsets_.push_back(offsets_.back() + length);
  }
}

Sequences Sequences::uniform(int64_t count, int64_t length) { return Sequences(std::vector<int64_t>(count, length)); }

Sequences Sequences::with_shared_start(const std::vector<int64_t>& lengths) {
  Sequences all(lengths);
  all.shared_start_ = lengths.at(0);
  return all;
}

int64_t Sequences::longest() const {
  int64_t most = 0;
  for (int64_t i = 0; i < count(); ++i) most = std::max(most, length(i));
  return most;
}

std::vector<int32_t> Sequences::positions() const {
  std::vector<int32_t> places;
  places.reserve(tokens());
  for (int64_t i = 0; i < count(); ++i) {
    const auto first = static_cast<int32_t>(i > 0 ? shared_start_ : 0);
    for (int32_t place = 0; place < length(i); ++place) places.push_back(first + place);
  }
  return places;
}

}  // namespace heed
