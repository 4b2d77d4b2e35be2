#include <heed/data/batches.h>
#include <heed/data/documents.h>

#include "support.h"

#include <algorithm>
#include <numeric>
#include <set>

using namespace heed::data;

namespace {

using Ids = std::vector<int32_t>;

// Each token is its own place in the text.
Ids counting(int32_t count, int32_t first = 0) {
  Ids tokens(count);
  std::iota(tokens.begin(), tokens.end(), first);
  return tokens;
}

Ids window_starts(const TrainingBatches& single_examples, int64_t epoch) {
  const int64_t windows = single_examples.windows_per_epoch();
  Ids starts;
  for (int64_t i = 0; i < windows; ++i) starts.push_back(single_examples.at(epoch * windows + i).ids.front());
  return starts;
}

}  // namespace

TEST_CASE("a training example is a run of the text, and its targets are the tokens that follow") {
  const TrainingBatches batches(counting(1000), {.examples = 4, .context = 8});
  CHECK(batches.windows_per_epoch() == 124);
  const Batch batch = batches.at(40);
  REQUIRE(batch.sequences.count() == 4);
  REQUIRE(batch.ids.size() == 32);
  REQUIRE(batch.targets.size() == 32);
  for (int64_t example = 0; example < 4; ++example) {
    CHECK(batch.sequences.length(example) == 8);
    const int32_t start = batch.ids[example * 8];
    CHECK(Ids(batch.ids.begin() + example * 8, batch.ids.begin() + example * 8 + 8) == counting(8, start));
    CHECK(Ids(batch.targets.begin() + example * 8, batch.targets.begin() + example * 8 + 8) == counting(8, start + 1));
  }
}

TEST_CASE("a batch depends on the seed and the step alone") {
  const BatchShape shape{.examples = 6, .context = 8};
  const TrainingBatches used(counting(1000), shape, 1);
  for (int64_t step = 0; step < 30; ++step) used.at(step);
  CHECK(used.at(30).ids == TrainingBatches(counting(1000), shape, 1).at(30).ids);
  CHECK(used.at(30).ids != TrainingBatches(counting(1000), shape, 2).at(30).ids);
  CHECK(used.at(30).ids != used.at(31).ids);
}

TEST_CASE("the slices of a step make up its batch") {
  const TrainingBatches batches(counting(100), {.examples = 7, .context = 8});
  Ids joined = batches.at(1, 0, 3).ids;
  for (const int32_t id : batches.at(1, 3, 4).ids) joined.push_back(id);
  CHECK(joined == batches.at(1).ids);
  CHECK(batches.at(1, 7, 0).sequences.count() == 0);
  CHECK_FAILS(batches.at(1, 5, 3), "a batch of 7 examples");
  CHECK_FAILS(batches.at(-1), "no step -1");
}

TEST_CASE("an epoch takes no window twice and covers nearly all of the text") {
  for (const int32_t length : {9, 10, 17, 33, 130, 1000}) {
    CAPTURE(length);
    const TrainingBatches batches(counting(length), {.examples = 1, .context = 8});
    for (int64_t epoch = 0; epoch < 5; ++epoch) {
      const Ids starts = window_starts(batches, epoch);
      CHECK(std::set(starts.begin(), starts.end()).size() == starts.size());
      std::set<int32_t> targets;
      for (const int32_t start : starts) {
        for (const int32_t target : counting(8, start + 1)) targets.insert(target);
      }
      CHECK(*targets.rbegin() < length);
      CHECK(std::ssize(targets) > length - 1 - 2 * 8);
    }
  }
}

TEST_CASE("each epoch has its own offset and order") {
  const TrainingBatches batches(counting(8001), {.examples = 1, .context = 8});
  std::set<int32_t> lowest_starts;
  for (int64_t epoch = 0; epoch < 6; ++epoch) {
    const Ids starts = window_starts(batches, epoch);
    lowest_starts.insert(*std::min_element(starts.begin(), starts.end()));
    // In a random order of 1000, the next is larger 499.5 times, with a standard deviation of 9.
    int rises = 0;
    for (size_t i = 1; i < starts.size(); ++i) rises += starts[i] > starts[i - 1];
    CHECK(std::abs(rises - 500) < 50);
  }
  CHECK(lowest_starts.size() > 1);
}

TEST_CASE("every token but the first is a target in some epoch") {
  const TrainingBatches batches(counting(45), {.examples = 5, .context = 8});
  std::set<int32_t> targets;
  for (int64_t step = 0; step < 200; ++step) {
    for (const int32_t target : batches.at(step).targets) targets.insert(target);
  }
  CHECK(Ids(targets.begin(), targets.end()) == counting(44, 1));
}

TEST_CASE("a text shorter than the context trains on what there is") {
  const TrainingBatches batches(counting(40), {.examples = 2, .context = 64});
  CHECK(batches.window_length() == 39);
  CHECK(batches.at(3, 1, 1).targets == counting(39, 1));
  CHECK(TrainingBatches({5, 6}, {.examples = 2, .context = 64}).at(0).targets == Ids{6, 6});
}

TEST_CASE("fewer than two tokens, or an empty shape, is an error") {
  CHECK_FAILS(TrainingBatches({5}, {2, 64}), "the training text is too short");
  CHECK_FAILS(EvaluationBatches({}, {2, 64}), "the evaluation text is too short");
  CHECK_FAILS(TrainingBatches(counting(9), {0, 64}), "at least one example");
  CHECK_FAILS(EvaluationBatches(counting(9), {2, 0}), "at least one token");
}

TEST_CASE("evaluation makes every token but the first a target exactly once") {
  for (const int32_t length : {2, 8, 9, 10, 25, 26, 100}) {
    CAPTURE(length);
    const EvaluationBatches batches(counting(length), {.examples = 3, .context = 8});
    Ids ids;
    Ids targets;
    int64_t windows = 0;
    for (int64_t index = 0; index < batches.count(); ++index) {
      const Batch batch = batches.at(index);
      CHECK(batch.sequences.count() <= 3);
      CHECK(batch.sequences.longest() <= 8);
      CHECK(batch.sequences.tokens() == std::ssize(batch.ids));
      ids.insert(ids.end(), batch.ids.begin(), batch.ids.end());
      targets.insert(targets.end(), batch.targets.begin(), batch.targets.end());
      windows += batch.sequences.count();
    }
    CHECK(ids == counting(length - 1));
    CHECK(targets == counting(length - 1, 1));
    CHECK(windows == (length + 6) / 8);
    CHECK(windows == batches.windows());
    CHECK_FAILS(batches.at(batches.count()), "none has the index");
  }
}

TEST_CASE("aligned windows start where a document does") {
  std::string text;
  for (int i = 0; i < 40; ++i) text += "Ab cd\nef" + std::string(i % 3, 'g') + "\n\n";
  const Tokenizer tokenizer = Tokenizer::train(text, {.method = TokenizerMethod::characters});
  const Ids ids = tokenizer.encode(text);
  const DocumentStarts starts(tokenizer, /*has_end_tokens=*/false);
  CHECK(starts.usual_longest(ids) == 12);
  const auto first_letters = [&](double share) {
    const Ids firsts = window_starts(TrainingBatches(ids, {1, 16}).aligned(starts, share), 0);
    return static_cast<double>(std::ranges::count(firsts, ids[0])) / static_cast<double>(firsts.size());
  };
  CHECK(first_letters(1) > 0.85);
  CHECK(first_letters(0) < 0.3);
}

TEST_CASE("a swapped token is swapped all through its window, and its first place has no target") {
  Ids text;
  for (int32_t i = 0; i < 2000; ++i) text.push_back(i / 40 * 10 + i % 10);  // each token four times
  const TrainingBatches plain(text, {1, 30}), swapping = plain.with_swaps(20);
  int swaps = 0;
  for (int64_t step = 0; step < 20; ++step) {
    const Batch before = plain.at(step), after = swapping.at(step);
    for (size_t i = 0; i < before.ids.size(); ++i) {
      const size_t first = std::ranges::find(before.ids, before.ids[i]) - before.ids.begin();
      REQUIRE(std::ranges::find(after.ids, after.ids[i]) == after.ids.begin() + first);
      const bool is_new = first == i && after.ids[i] != before.ids[i];
      swaps += is_new ? 1 : 0;
      if (i > 0) REQUIRE(after.targets[i - 1] == (is_new ? heed::kNoTarget : after.ids[i]));
    }
  }
  CHECK(swaps > 20);
  CHECK(swapping.at(20).ids == plain.at(20).ids);
}
