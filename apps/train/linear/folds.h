#pragma once

#include <cstdint>
#include <utility>
#include <vector>

namespace heed::train {

inline constexpr int32_t kFolds = 5;
inline constexpr int64_t kRowsToTellScore = 200;  // with fewer, an accuracy's standard error may be above 0.035

// For each row, a fold from `first` to `end` - 1. Each class is spread evenly over them. Rows whose texts have the same
// key stay together, unless they are so many that their fold's model would lack much of their class.
std::vector<int32_t> deal_folds(const std::vector<std::pair<int32_t, uint64_t>>& classes_and_texts, int32_t first,
                                int32_t end);

}  // namespace heed::train
