#include <heed/apps/train/linear/folds.h>

#include <algorithm>
#include <numeric>

namespace heed::train {

std::vector<int32_t> deal_folds(const std::vector<std::pair<int32_t, uint64_t>>& classes_and_texts, int32_t first,
                                int32_t end) {
  std::vector<size_t> order(classes_and_texts.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](size_t row) { return classes_and_texts[row]; });
  const size_t most_together = 2 + order.size() / 100;
  std::vector<int32_t> folds(order.size());
  for (size_t i = 0, group = 0, together = 0; i < order.size(); ++i, ++together) {
    if (i > 0 && (classes_and_texts[order[i]] != classes_and_texts[order[i - 1]] || together == most_together))
      ++group, together = 0;
    folds[order[i]] = static_cast<int32_t>(first + group % (end - first));
  }
  return folds;
}

}  // namespace heed::train
