#include <heed/apps/train/metrics/classes.h>
#include <heed/autograd/error.h>

#include <map>

namespace heed::metrics {
namespace {

double share(int64_t part, int64_t whole) {
  return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace

ClassScore score_class(std::string label, int64_t right, int64_t predicted, int64_t support) {
  return {std::move(label), share(right, predicted), share(right, support), share(2 * right, predicted + support),
          support};
}

Classification score_labels(const std::vector<std::string>& gold, const std::vector<std::string>& predicted) {
  if (gold.size() != predicted.size())
    fail("score_labels: expected a prediction for each of {} labels, but got {}", gold.size(), predicted.size());
  std::map<std::string, size_t> numbers;
  for (size_t i = 0; i < gold.size(); ++i) numbers[gold[i]] = numbers[predicted[i]] = 0;
  size_t count = 0;
  for (auto& [label, number] : numbers) number = count++;

  Classification result = {};
  result.confusion.assign(count, std::vector<int64_t>(count));
  for (size_t i = 0; i < gold.size(); ++i) ++result.confusion[numbers[gold[i]]][numbers[predicted[i]]];

  int64_t right = 0;
  int64_t largest = 0;
  for (const auto& [label, number] : numbers) {
    int64_t support = 0;
    int64_t predictions = 0;
    for (size_t other = 0; other < count; ++other) {
      support += result.confusion[number][other];
      predictions += result.confusion[other][number];
    }
    right += result.confusion[number][number];
    result.classes.push_back(score_class(label, result.confusion[number][number], predictions, support));
    result.macro_f1 += result.classes.back().f1 / static_cast<double>(count);
    if (support > largest) {
      largest = support;
      result.majority_label = label;
    }
  }
  result.accuracy = share(right, std::ssize(gold));
  result.majority_baseline = share(largest, std::ssize(gold));
  return result;
}

}  // namespace heed::metrics
