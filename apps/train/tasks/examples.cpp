#include <heed/apps/train/answers/batches.h>
#include <heed/apps/train/answers/lost_text.h>
#include <heed/apps/train/tasks/examples.h>
#include <heed/apps/train/tasks/initial_weights.h>
#include <heed/apps/train/tasks/parameter_groups.h>
#include <heed/autograd/ops.h>

#include <algorithm>

namespace heed::train {

Start find_examples_start(const Request& request, std::string_view text, int64_t bytes,
                          const std::vector<std::string>& labels) {
  const auto learn_tokenizer = [&](Settings& settings) {
    return learn_encoder_tokenizer(settings, request.kind.head, text, bytes);
  };
  Start start = find_start(request, learn_tokenizer, labels);
  if (start.settings.from && !request.resumes())
    request.warn(describe_lost_text(start.tokenizer, text, request.files.train));
  if (start.settings.adversarial > 0.0 && start.config.body() != nn::BodyKind::encoder)
    fail("--adversarial is for an encoder, such as a BERT; leave it out");
  if (start.settings.token_dropout > 0.0 && !start.tokenizer.mask_id())
    fail("--token-dropout shows tokens as [MASK], and this model has none; leave it out");
  return start;
}

Plan plan_examples(const Request& request, Start& start, const ExampleCounts& counts) {
  if (20 * counts.unknown_tokens > counts.tokens) {
    request.warn(fmt::format(
        "{} of {} tokens are unknown to the tokenizer, so the model cannot tell them apart; {}",
        data::with_commas(counts.unknown_tokens), data::with_commas(counts.tokens),
        start.settings.from
            ? "leave out --from, or start from a model that has tokens for any text, such as FacebookAI/roberta-base"
            : "use --tokenizer bpe"));
  }
  const double halves = has_two_halves(start.config) ? 2 : 1;  // each reads the text
  Plan plan = plan_run(request, start, encoder_defaults(start, counts), halves * counts.tokens / counts.examples,
                       start.settings.context.value_or(0));
  if (plan.starts_fresh && !request.resumes()) start.weights = initial_weights(plan.model, plan.seed);
  return plan;
}

ExampleObjective::ExampleObjective(nn::Model model, data::Tokenizer tokenizer, Plan plan, int64_t examples)
    : model_(std::move(model)),
      tokenizer_(std::move(tokenizer)),
      plan_(std::move(plan)),
      order_(examples, plan_.batch, plan_.seed) {}

std::vector<int64_t> ExampleObjective::examples_of(const Part& part) const {
  std::vector<int64_t> examples(part.count);
  for (int64_t i = 0; i < part.count; ++i) examples[i] = order_.at(part.step, part.first + i).index;
  return examples;
}

data::Batch ExampleObjective::batch_of(const Part& part) const {
  const RandomKey key = RandomKey(plan_.seed) / "hidden tokens";
  std::vector<data::Example> drawn;
  for (int64_t place = part.first; place < part.first + part.count; ++place) {
    const auto [index, epoch] = order_.at(part.step, place);
    drawn.push_back(with_hidden_tokens(index, key / epoch / index));
  }
  return data::pack(drawn);
}

PartSize ExampleObjective::size(const Part& part) const {
  const std::vector<int32_t> targets = batch_of(part).targets;
  return {.tokens = std::ssize(targets), .targets = count_targets(targets)};
}

// A rare word's vector is in few batches, so a fresh table of tokens takes larger steps than the layers.
optim::ParameterGroups ExampleObjective::parameter_groups(double weight_decay) const {
  constexpr double kTokenRateScale = 3;
  optim::ParameterGroups groups = groups_of(model_, weight_decay);
  const NamedTensors tokens = model_.body().tokens().trained_parameters();
  for (optim::ParameterGroup& group : groups)
    std::erase_if(group.parameters,
                  [&](const NamedTensor& parameter) { return static_cast<bool>(find_tensor(tokens, parameter.name)); });
  groups.push_back({used_rows_ ? NamedTensors{used_rows_->parameter()} : tokens, weight_decay,
                    plan_.starts_fresh ? kTokenRateScale : 1});
  return groups;
}

void ExampleObjective::updated() const {
  if (used_rows_) used_rows_->store();
}

}  // namespace heed::train
