// A BERT that learns to guess the tokens hidden in a text.
#include <heed/apps/train/answers/batches.h>
#include <heed/apps/train/answers/lost_text.h>
#include <heed/apps/train/encoder_outputs.h>
#include <heed/apps/train/tasks/evaluating.h>
#include <heed/apps/train/tasks/examples.h>
#include <heed/apps/train/tasks/text_data.h>
#include <heed/autograd/ops.h>
#include <heed/data/objectives.h>
#include <heed/data/stored_examples.h>

#include <algorithm>

namespace heed::train {
namespace {

using data::StoredExamples;

// The lines of the text, cut to fit the context, without those that have no token to mask.
StoredExamples lines_to_mask(const data::Corpus& text, const data::Tokenizer& tokenizer, int64_t context,
                             ExampleCounts* counts = nullptr) {
  const auto has_token_to_mask = [&](std::span<const int32_t> ids) {
    if (std::ranges::all_of(ids, [&](int32_t id) { return tokenizer.is_special(id); })) return false;
    if (counts) counts->add(ids, tokenizer);
    return true;
  };
  return {text, tokenizer, context, has_token_to_mask};
}

// Of more than `most_tokens`, an even sample. The masks are the same every time.
Evaluation score_masks(const nn::Model& model, const data::Tokenizer& tokenizer, const StoredExamples& examples,
                       int64_t most_tokens) {
  const int64_t all = examples.count();
  const int64_t taken = sample_size(all, examples.tokens(), most_tokens);
  const data::LongJob job(scoring_job(std::min(most_tokens, examples.tokens())), taken);
  const RandomKey key = RandomKey(kDefaultSeed) / "validation masks";
  const auto masked_at = [&](int64_t i) {
    job.reach(i);
    return data::mask_tokens(examples.at(evenly_spread(i, taken, all)), tokenizer, key / i);
  };
  const auto length_of = [](const data::Example& example) { return std::ssize(example.ids); };

  const nn::Evaluating evaluating(model);
  Evaluation result{.examples = taken};
  double sum = 0;
  for_each_group(taken, kTokensPerReadBatch, masked_at, length_of, [&](const std::vector<data::Example>& group) {
    const data::Batch batch = data::pack(group);
    const int64_t count = count_targets(batch.targets);
    sum += count * model.loss(tokens_of(batch), tensor(batch.targets)).item();
    result.targets += count;
  });
  if (result.targets > 0) result.loss = sum / result.targets;
  return result;
}

class MaskedTokens final : public ExampleObjective {
 public:
  MaskedTokens(const nn::Model& model, const data::Tokenizer& tokenizer, const Plan& plan, StoredExamples examples)
      : ExampleObjective(model, tokenizer, plan, examples.count()), examples_(std::move(examples)) {}

  Tensor loss(const Part& part) const override {
    const data::Batch batch = batch_of(part);
    return model_.loss(tokens_of(batch), tensor(batch.targets));
  }
  optim::ParameterGroups parameter_groups(double weight_decay) const override {
    optim::ParameterGroups groups = ExampleObjective::parameter_groups(weight_decay);
    if (plan_.takes_modern_steps) groups.back().rate_scale = 1;  // that rate is ten times the classic one already
    return groups;
  }

 private:
  data::Example with_hidden_tokens(int64_t example, RandomKey key) const override {
    return data::mask_tokens(examples_.at(example), tokenizer_, key);
  }

  StoredExamples examples_;
};

class BertTask final : public ModelTask {
 public:
  BertTask(const Request& request, const Start& start, Plan plan, const TextData& text, const StoredExamples& train,
           StoredExamples valid)
      : ModelTask(request, start, std::move(plan), text.read, text.identity()),
        objective_(model_, tokenizer_, plan_, train),
        valid_(std::move(valid)) {
    summarize(train.count(), valid_.count(), with_one_mask(valid_.at(valid_.count() / 2)).input);
  }

  const Objective& objective() const override { return objective_; }
  int64_t valid_tokens() const override { return valid_.tokens(); }
  double validate(int64_t most_tokens) const override {
    return score_masks(model_, tokenizer_, valid_, most_tokens).loss;
  }

  Findings findings(double /*seconds*/) const override {
    Findings findings;
    const int64_t samples = std::min(kSamplesShown, valid_.count());
    for (int64_t i = 0; i < samples; ++i) {
      Findings::Sample sample = with_one_mask(valid_.at(evenly_spread(i, samples, valid_.count())));
      const auto filled = fill_masks(model_, tokenizer_, {sample.input}, 3);
      if (filled[0].size() != 1) continue;  // the text itself spells a mask
      const auto shown = [](const Guess& guess) { return fmt::format("{} {:.2f}", guess.token, guess.probability); };
      sample.output = data::joined(transformed(filled[0][0], shown), ", ");
      findings.samples.push_back(sample);
    }
    return findings;
  }

 private:
  // The start of an example, with its longest token masked.
  Findings::Sample with_one_mask(std::vector<int32_t> ids) const {
    constexpr size_t kMostTokensShown = 20;
    std::erase_if(ids, [&](int32_t id) { return tokenizer_.is_special(id); });
    ids.resize(std::min(ids.size(), kMostTokensShown));
    const auto is_shorter = [&](int32_t a, int32_t b) {
      return tokenizer_.token(a).size() < tokenizer_.token(b).size();
    };
    int32_t& longest = *std::max_element(ids.begin(), ids.end(), is_shorter);
    const int32_t hidden = std::exchange(longest, tokenizer_.mask_id().value_or(0));
    return {tokenizer_.decode(ids), "", tokenizer_.readable_token(hidden)};
  }

  MaskedTokens objective_;
  StoredExamples valid_;
};

}  // namespace

std::unique_ptr<DataTask> make_bert_task(const Request& request) {
  const DataFiles& files = request.files;
  const TextData text = read_text_data(request, data::RowsAre::lines);
  // The tokenizer learns from the whole file, so that none of its characters is unknown.
  std::string sample;
  int64_t whole_bytes = 0;
  for (const TextPart* part : {&text.train, &text.valid}) {
    sample.append(part->sample) += '\n';
    whole_bytes += part->corpus.size() + 1;
    if (!files.valid.empty()) break;
  }
  Start start = find_examples_start(request, sample, whole_bytes);
  const data::Tokenizer& tokenizer = start.tokenizer;

  // Long lines are cut to fit, so nothing is lost to a short context, and attention stays cheap.
  constexpr int64_t kUsualBertContext = 128;
  const int64_t context =
      choose(start.settings.context, start.has_context() ? start.config.context : kUsualBertContext);
  ExampleCounts counts;
  const StoredExamples train = lines_to_mask(text.train.corpus, tokenizer, context, &counts);
  StoredExamples valid = lines_to_mask(text.valid.corpus, tokenizer, std::max(context, start.config.context));
  counts.valid_tokens = valid.tokens();
  if (train.count() == 0 || valid.count() == 0) {
    fail("{} is too short: training and validation each need a word that the tokenizer knows; give more text{}",
         train.count() == 0 || files.valid.empty() ? files.train : files.valid,
         start.settings.from ? ", or leave out --from" : "");
  }
  if (!files.valid.empty()) request.warn(describe_lost_text(tokenizer, text.valid.sample, files.valid));
  Plan plan = plan_examples(request, start, counts);
  return std::make_unique<BertTask>(request, start, std::move(plan), text, train, std::move(valid));
}

Evaluation evaluate_bert(const EvalRequest& request) {
  const data::Corpus text = request.running_text(data::RowsAre::lines);
  request.warn_of_lost_text(text.sample());
  const StoredExamples examples = lines_to_mask(text, request.tokenizer, request.model.config().context);
  if (examples.count() == 0) fail("{} has no word that the model knows, and so none to mask", request.input.name());
  return score_masks(request.model, request.tokenizer, examples, INT64_MAX);
}

}  // namespace heed::train
