#include <heed/autograd/error.h>
#include <heed/data/batches.h>
#include <heed/data/detail/shuffle.h>
#include <heed/data/documents.h>

#include <algorithm>
#include <set>
#include <utility>

namespace heed::data {
namespace {

struct Window {
  int64_t start;
  int64_t length;
};

void check_arguments(const TokenIds& tokens, const BatchShape& shape, std::string_view use) {
  if (shape.examples < 1 || shape.context < 1) {
    fail("a batch needs at least one example and a context of at least one token, not {} and {}", shape.examples,
         shape.context);
  }
  if (tokens.size() < 2) {
    fail("the {} text is too short: predicting the next token takes at least 2 tokens, and it has {}; give more text",
         use, tokens.size());
  }
}

Batch pack_windows(const TokenIds& tokens, const std::vector<Window>& windows) {
  Batch batch;
  std::vector<int64_t> lengths;
  for (const auto& [start, length] : windows) {
    const std::vector<int32_t> ids = tokens.read(start, length + 1);
    batch.ids.insert(batch.ids.end(), ids.begin(), ids.end() - 1);
    batch.targets.insert(batch.targets.end(), ids.begin() + 1, ids.end());
    lengths.push_back(length);
  }
  batch.sequences = Sequences(lengths);
  return batch;
}

int64_t divide_up(int64_t total, int64_t part) { return (total - 1) / part + 1; }

}  // namespace

TrainingBatches::TrainingBatches(TokenIds tokens, const BatchShape& shape, uint64_t seed)
    : tokens_(std::move(tokens)),
      examples_(shape.examples),
      window_length_(std::min(shape.context, tokens_.size() - 1)),
      key_(RandomKey(seed) / "batches") {
  check_arguments(tokens_, shape, "training");
}

Batch TrainingBatches::at(int64_t step) const { return at(step, 0, examples_); }

Batch TrainingBatches::at(int64_t step, int64_t first, int64_t count) const {
  if (step < 0) fail("training steps count from 0, so there is no step {}", step);
  if (first < 0 || count < 0 || count > examples_ - first) {
    fail("a batch of {} examples does not hold {} from number {} on", examples_, count, first);
  }
  std::vector<Window> windows(count);
  for (int64_t i = 0; i < count; ++i) {
    const int64_t example = step * examples_ + first + i, start = window_start(example);
    windows[i] = {start, window_length_};
    if (!starts_ || (key_ / "aligned" / example).uniform() >= aligned_share_) continue;
    const std::vector<int64_t> within = starts_->in(tokens_.read(start, window_length_));
    if (!within.empty() && start + within[0] + window_length_ < tokens_.size()) windows[i].start += within[0];
  }
  Batch batch = pack_windows(tokens_, windows);
  for (int64_t i = 0; i < count && step < swap_steps_; ++i) {
    swap_tokens(std::span(batch.ids).subspan(i * window_length_, window_length_),
                std::span(batch.targets).subspan(i * window_length_, window_length_),
                key_ / "swaps" / (step * examples_ + first + i));
  }
  return batch;
}

void TrainingBatches::swap_tokens(std::span<int32_t> ids, std::span<int32_t> targets, RandomKey key) const {
  constexpr double kChance = 0.25;
  const std::multiset<int32_t> own(ids.begin(), ids.end());
  // The others come from another window, where each counts once however common it is.
  std::set<int32_t> elsewhere;
  for (const int32_t id : tokens_.read((key / "other").below(tokens_.size() - window_length_), window_length_))
    if (!own.contains(id)) elsewhere.insert(id);
  std::vector<int32_t> others(elsewhere.begin(), elsewhere.end());
  for (const int32_t id : std::set(own.begin(), own.end())) {
    if (others.empty() || own.count(id) < 2 || (key / id).uniform() >= kChance) continue;
    const auto other = others.begin() + (key / "which" / id).below(std::ssize(others));
    if (ids[0] != id) *std::ranges::find(targets, id) = kNoTarget;
    std::ranges::replace(ids, id, *other), std::ranges::replace(targets, id, *other);
    others.erase(other);
  }
}

TrainingBatches TrainingBatches::with_swaps(int64_t steps) const {
  TrainingBatches swapping = *this;
  swapping.swap_steps_ = steps;
  return swapping;
}

TrainingBatches TrainingBatches::with_shorter_windows(int64_t times) const {
  if (times < 1 || times > window_length_)
    fail("a window of {} tokens cannot be made {} times shorter", window_length_, times);
  TrainingBatches shorter = *this;
  shorter.examples_ *= times;
  shorter.window_length_ /= times;
  shorter.key_ = key_ / "shorter";
  return shorter;
}

TrainingBatches TrainingBatches::aligned(const DocumentStarts& starts, double share) const {
  TrainingBatches moved = *this;
  moved.starts_ = std::make_shared<const DocumentStarts>(starts);
  moved.aligned_share_ = share;
  return moved;
}

int64_t TrainingBatches::windows_per_epoch() const { return (tokens_.size() - 1) / window_length_; }

// The starts wrap around, so every window is whole and every start is equally likely.
int64_t TrainingBatches::window_start(int64_t example) const {
  const int64_t windows = windows_per_epoch();
  const int64_t starts = tokens_.size() - window_length_;
  const RandomKey epoch = key_ / (example / windows);
  const int64_t offset = (epoch / "offset").below(starts);
  return (offset + detail::shuffled(example % windows, windows, epoch / "order") * window_length_) % starts;
}

EvaluationBatches::EvaluationBatches(TokenIds tokens, const BatchShape& shape)
    : tokens_(std::move(tokens)), shape_(shape) {
  check_arguments(tokens_, shape, "evaluation");
}

int64_t EvaluationBatches::windows() const { return divide_up(targets(), shape_.context); }

int64_t EvaluationBatches::count() const { return divide_up(windows(), shape_.examples); }

Batch EvaluationBatches::at(int64_t index) const {
  if (index < 0 || index >= count()) fail("there are {} evaluation batches, so none has the index {}", count(), index);
  const int64_t first = index * shape_.examples;
  std::vector<Window> chosen(std::min(shape_.examples, windows() - first));
  for (int64_t i = 0; i < std::ssize(chosen); ++i) {
    const int64_t start = (first + i) * shape_.context;
    chosen[i] = {start, std::min(shape_.context, targets() - start)};
  }
  return pack_windows(tokens_, chosen);
}

}  // namespace heed::data
