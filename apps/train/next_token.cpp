#include <heed/apps/train/answers/batches.h>
#include <heed/apps/train/next_token.h>
#include <heed/autograd/create.h>
#include <heed/autograd/error.h>
#include <heed/data/long_job.h>

#include <algorithm>

namespace heed::train {
namespace {

constexpr int64_t kShortWindows = 4;  // in place of a whole one

Tensor loss_of(const nn::Model& model, const data::Batch& batch) {
  return model.loss({tensor(batch.ids), batch.sequences}, tensor(batch.targets));
}

}  // namespace

NextToken::NextToken(nn::Model model, data::TrainingBatches batches, double short_steps)
    : model_(std::move(model)),
      batches_(std::move(batches)),
      short_steps_(batches_.window_length() >= kShortWindows ? short_steps : 0) {
  if (!(short_steps >= 0 && short_steps <= 1)) fail("expected a share of short steps from 0 to 1, got {}", short_steps);
  if (short_steps_ > 0) short_batches_ = batches_.with_shorter_windows(kShortWindows);
}

int64_t NextToken::short_steps_before(int64_t step) const { return static_cast<int64_t>(short_steps_ * step); }

data::Batch NextToken::batch_of(const Part& part) const {
  const int64_t earlier = short_steps_before(part.step);
  if (!short_batches_ || !is_short(part.step)) return batches_.at(part.step - earlier, part.first, part.count);
  return short_batches_->at(earlier, part.first * kShortWindows, part.count * kShortWindows);
}

PartSize NextToken::size(const Part& part) const {
  const std::vector<int32_t> targets = batch_of(part).targets;
  return {.tokens = std::ssize(targets), .targets = count_targets(targets)};
}

Tensor NextToken::loss(const Part& part) const {
  if (is_short(part.step)) {  // dropout draws by a window's place in the whole batch
    RandomState random = random_state();
    random.first_example *= kShortWindows;
    set_random_state(random);
  }
  return loss_of(model_, batch_of(part));
}

HeldOutText::HeldOutText(data::TokenIds tokens, int64_t context)
    : batches_(std::move(tokens),
               {.examples = context > 0 && context < kTokensPerReadBatch ? kTokensPerReadBatch / context : 1,
                .context = context}) {}

double HeldOutText::loss(const nn::Model& model, int64_t most_targets) const {
  const nn::Evaluating evaluating(model);

  const int64_t all = batches_.count();
  const int64_t taken = sample_size(all, targets(), most_targets);
  const data::LongJob job(scoring_job(std::min(most_targets, targets())), taken);
  double sum = 0;
  int64_t scored = 0;
  for (int64_t i = 0; i < taken; ++i) {
    const data::Batch batch = batches_.at(i * all / taken);
    sum += loss_of(model, batch).item() * batch.sequences.tokens();
    scored += batch.sequences.tokens();
    job.reach(i + 1);
  }
  return sum / scored;
}

}  // namespace heed::train
