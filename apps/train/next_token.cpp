#include <heed/apps/train/next_token.h>
#include <heed/autograd/create.h>

#include <algorithm>

namespace heed::train {
namespace {

// Enough rows to keep matrix products efficient, and few enough to stay in the cache.
constexpr int64_t kTokensPerScoredBatch = 1024;

Tensor loss_of(const nn::Gpt2& model, const data::Batch& batch) {
  return model.loss(tensor(batch.ids), tensor(batch.targets), batch.sequences);
}

}  // namespace

PartSize NextToken::size(const Part& part) const {
  const int64_t tokens = part.count * batches_.window_length();
  return {.tokens = tokens, .targets = tokens};
}

Tensor NextToken::loss(const Part& part) const {
  return loss_of(model_, batches_.at(part.step, part.first, part.count));
}

HeldOutText::HeldOutText(std::vector<int32_t> tokens, int64_t context)
    : batches_(std::move(tokens),
               {.examples = context > 0 && context < kTokensPerScoredBatch ? kTokensPerScoredBatch / context : 1,
                .context = context}) {}

double HeldOutText::loss(const nn::Gpt2& model, int64_t most_targets) const {
  const nn::Evaluating evaluating(model);

  const int64_t all = batches_.count();
  const int64_t taken = most_targets >= targets() ? all : std::max<int64_t>(1, all * most_targets / targets());
  double sum = 0;
  int64_t scored = 0;
  for (int64_t i = 0; i < taken; ++i) {
    const data::Batch batch = batches_.at(i * all / taken);
    sum += loss_of(model, batch).item() * batch.sequences.tokens();
    scored += batch.sequences.tokens();
  }
  return sum / scored;
}

}  // namespace heed::train
