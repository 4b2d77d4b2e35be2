// Between the tokenizer's output and a model's input, of any number and any length.
#pragma once

#include <heed/data/examples.h>
#include <heed/data/long_job.h>
#include <heed/nn/models/model.h>

#include <functional>

namespace heed::train {

// Enough rows to keep matrix products efficient, and few enough to stay in the cache.
inline constexpr int64_t kTokensPerReadBatch = 1024;

void require_head(const nn::Model& model, nn::HeadKind head);

nn::Tokens tokens_of(const data::Batch& batch);

// The text with each "[MASK]" and "<mask>" spelled as this tokenizer spells its mask.
std::string with_own_masks(std::string text, const data::Tokenizer& tokenizer);

// A pair, unless `second` is empty. An empty text is the end token, where the template adds none.
data::Encoding encode_row(const data::Tokenizer& tokenizer, std::string_view text, std::string_view second,
                          const data::InputOptions& options);

// Packs the examples into batches of a good size, in order.
void for_each_batch(const nn::ModuleBase& model, const std::vector<data::Example>& examples,
                    const std::function<void(const data::Batch&, const data::Group&)>& use);

// A text of any length, and the positions in it, in rising order, at which answers are wanted.
struct Question {
  data::Encoding text;
  std::vector<int64_t> positions;
};

using UseAnswer = std::function<void(int64_t question, std::vector<double> probabilities)>;

// Calls `use` for each position of each question, in order.
void answer(const nn::Model& model, const std::vector<Question>& questions, const UseAnswer& use);

// The softmax of each row, one at a time, since a row may be long. In f64, so that a sure mistake has a finite loss.
void for_each_softmax(const Tensor& logits, const std::function<void(int64_t row, std::vector<double>)>& use);
std::vector<std::vector<double>> probabilities_of(const Tensor& logits);  // all at once
int64_t likeliest(const std::vector<double>& probabilities);

// Number `index` of `taken` rows that are spread evenly over `all`.
inline int64_t evenly_spread(int64_t index, int64_t taken, int64_t all) {
  return taken == all ? index : (2 * index + 1) * all / (2 * taken);
}
// All those numbers, of at most `most` rows.
inline std::vector<int64_t> spread_evenly(int64_t most, int64_t all) {
  std::vector<int64_t> rows(std::min(most, all));
  for (int64_t i = 0; i < std::ssize(rows); ++i) rows[i] = evenly_spread(i, std::ssize(rows), all);
  return rows;
}

// How many of `all` rows, which hold `tokens`, make a sample of about `most` tokens.
inline int64_t sample_size(int64_t all, int64_t tokens, int64_t most) {
  return most >= tokens ? all : std::max<int64_t>(1, all * most / tokens);
}

inline int64_t count_targets(std::span<const int32_t> targets) {
  return std::ssize(targets) - std::ranges::count(targets, kNoTarget);
}

// The name of a job that scores so many tokens. A sample between two steps gets none, and so is not shown.
inline std::string_view scoring_job(int64_t tokens) { return tokens > (1 << 16) ? "Measuring the loss" : ""; }

// Calls use(group) for at(0) ... at(count - 1), in the groups that data::group_examples() would make.
template <typename At, typename Length, typename Use>
void for_each_group(int64_t count, int64_t most_tokens, const At& at, const Length& length_of, const Use& use) {
  std::vector<decltype(at(count))> group;
  for (int64_t i = 0, tokens = 0; i < count; ++i) {
    auto example = at(i);
    if (!group.empty() && tokens + length_of(example) > most_tokens) {
      use(group);
      group.clear();
      tokens = 0;
    }
    tokens += length_of(example);
    group.push_back(std::move(example));
  }
  if (!group.empty()) use(group);
}

}  // namespace heed::train
