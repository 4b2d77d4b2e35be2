#include <heed/apps/train/metrics/writing.h>
#include <heed/apps/train/stopwatch.h>
#include <heed/apps/train/tasks/trial_writing.h>

#include <algorithm>
#include <cmath>

namespace heed::train {
namespace {

// By a model that may lack the tokens that were added for training.
void add_first_outputs(const nn::Model& first, const data::Tokenizer& tokenizer,
                       std::vector<std::vector<int32_t>> prompts, nn::GenerationOptions options,
                       std::vector<Findings::Sample>& samples) {
  constexpr int64_t kMostTokens = 120;
  const auto is_new = [&](int32_t id) { return id >= first.config().vocabulary; };
  for (std::vector<int32_t>& prompt : prompts)
    std::ranges::replace_if(prompt, is_new, tokenizer.unknown_id().value_or(0));
  std::erase_if(options.banned_tokens, is_new);
  options.max_tokens = std::min(options.max_tokens, kMostTokens);
  const std::vector<nn::Generation> written = nn::generate_each(first, prompts, options);
  for (size_t i = 0; i < written.size(); ++i)
    samples[i].before = text_of_written(tokenizer, written[i].ids) +
                        (written[i].stop_reason == nn::StopReason::end_token ? "" : " ...");
}

}  // namespace

int64_t trials_among(int64_t all, int64_t tokens) {
  constexpr int64_t kMostTrials = 256, kMostTokens = 16384;
  return std::clamp<int64_t>(all * kMostTokens / tokens, 1, std::min(all, kMostTrials));
}

Findings write_and_score(const nn::Model& model, const std::optional<nn::Model>& first,
                         const data::Tokenizer& tokenizer, const std::vector<Trial>& trials,
                         nn::GenerationOptions options, double seconds) {
  constexpr int64_t kBatches = 4;
  const Stopwatch stopwatch;
  options.goes_on = [&](int32_t) { return stopwatch.seconds() < seconds; };
  if (std::isfinite(seconds)) options.beams = 1;  // a beam search cannot be stopped in time
  // An inherited limit that a prompt alone exceeds must not end the run in an error.
  for (const Trial& trial : trials)
    if (model.config().body() == nn::BodyKind::decoder && std::ssize(trial.prompt) >= options.max_length)
      options.max_length = INT64_MAX;

  // Those that are shown come first. Each later batch is an even sample of the rest.
  std::vector<std::vector<const Trial*>> batches(1 + kBatches);
  for (int64_t i = 0; i < std::ssize(trials); ++i)
    batches[i < kTrialsShown ? 0 : 1 + i % kBatches].push_back(&trials[i]);

  Findings findings;
  std::vector<std::string> references, outputs;
  for (const std::vector<const Trial*>& batch : batches) {
    if (batch.empty() || stopwatch.seconds() >= seconds) continue;
    const auto prompts = transformed(batch, &Trial::prompt);
    const std::vector<nn::Generation> written = nn::generate_each(model, prompts, options);
    if (stopwatch.seconds() >= seconds) break;  // its texts may be unfinished
    for (size_t i = 0; i < batch.size(); ++i) {
      references.push_back(batch[i]->expected);
      outputs.push_back(text_of_written(tokenizer, written[i].ids));
      if (&batch == batches.data()) findings.samples.push_back({batch[i]->input, outputs.back(), references.back()});
    }
    if (first && &batch == batches.data()) add_first_outputs(*first, tokenizer, prompts, options, findings.samples);
  }
  if (!outputs.empty()) findings.scores = score_outputs(references, outputs);
  return findings;
}

}  // namespace heed::train
