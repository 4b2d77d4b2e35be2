#include <heed/apps/train/answers/batches.h>
#include <heed/apps/train/tasks/initial_weights.h>
#include <heed/apps/train/tasks/labelling.h>
#include <heed/autograd/ops.h>

#include <algorithm>
#include <cmath>

namespace heed::train {
namespace {

// A table that holds votes takes small steps: large ones would replace those with memorised texts.
constexpr double kVotesRateScale = 0.1;

constexpr double kCommonCount = 500;  // a token that occurs this often is dropped at half the rate

// The direction in which each text's embeddings raise the loss fastest, with a root mean square of its size.
Tensor worst_nudge(const Tensor& gradient, const Sequences& sequences, const std::vector<double>& sizes) {
  const int64_t width = gradient.shape(1);
  std::vector<float> values = gradient.to_vector<float>();
  for (int64_t i = 0; i < sequences.count(); ++i) {
    const auto text = std::span(values).subspan(sequences.start(i) * width, sequences.length(i) * width);
    double squares = 0;
    for (const double value : text) squares += value * value;
    const double scale = squares > 0 ? sizes[i] * std::sqrt(text.size() / squares) : 0;
    for (float& value : text) value = static_cast<float>(value * scale);
  }
  return tensor(values, gradient.shape());
}

}  // namespace

Labelling::Labelling(const nn::Model& model, const data::Tokenizer& tokenizer, const Plan& plan,
                     const LabelledData& data)
    : ExampleObjective(model, tokenizer, plan, data.examples.count() - data.held_out),
      examples_(data.examples),
      targets_(data.targets),
      labels_texts_(traits_of(plan.model.head).answers_per_text),
      shares_(label_shares()),
      token_dropout_(dropout_by_token()),
      votes_(data.votes) {
  if (!plan.starts_fresh && model.body().tokens().weight().requires_grad())
    used_rows_.emplace(model, tokenizer, examples_.token_counts());
}

optim::ParameterGroups Labelling::parameter_groups(double weight_decay) const {
  optim::ParameterGroups groups = ExampleObjective::parameter_groups(weight_decay);
  if (votes_) groups.back().rate_scale = kVotesRateScale;
  if (plan_.model.problem != ProblemType::regression) return groups;

  // The last layer's weights are in the unit of the scores, and so must its steps be.
  constexpr int64_t kMostMeasured = 1000;
  const Tensor scores = targets_(spread_evenly(kMostMeasured, examples_.count()));
  optim::ParameterGroup last{{}, 0, std::sqrt(variance(scores, 0).item())};
  const auto is_last = [](const NamedTensor& parameter) { return parameter.name.starts_with("classifier."); };
  for (optim::ParameterGroup& group : groups) {
    std::ranges::copy_if(group.parameters, std::back_inserter(last.parameters), is_last);
    std::erase_if(group.parameters, is_last);
  }
  groups.push_back(last);
  return groups;
}

// A model that cannot count on any one word must weigh them all, and cannot memorise a text.
data::Example Labelling::with_hidden_tokens(int64_t example, RandomKey key) const {
  data::Example shown = examples_.at(example);
  for (size_t position = 0; position < shown.ids.size(); ++position) {
    int32_t& id = shown.ids[position];
    if ((key / position).uniform() < token_dropout_[id]) id = tokenizer_.mask_id().value_or(id);
  }
  return shown;
}

// It is the rare words that give a text away. Common ones, such as "not", are hidden less often.
std::vector<double> Labelling::dropout_by_token() const {
  const std::vector<double>& counts = examples_.token_counts();
  std::vector<double> rates(counts.size());
  for (int32_t id = 0; id < std::min(tokenizer_.size(), std::ssize(counts)); ++id) {
    if (!tokenizer_.is_special(id)) rates[id] = plan_.token_dropout / (1 + counts[id] / kCommonCount);
  }
  return rates;
}

std::vector<double> Labelling::label_shares() const {
  std::vector<double> shares(plan_.model.labels.size());
  double total = 0;
  examples_.for_each([&](const data::Example& example) {
    for (const int32_t target : example.targets) {
      if (target == kNoTarget) continue;
      ++shares[target];
      ++total;
    }
  });
  for (double& share : shares) share /= total;
  return shares;
}

void Labelling::answer(const std::vector<int64_t>& examples, const std::function<void(const Tensor&)>& use) const {
  const auto inputs = transformed(examples, [&](int64_t example) { return examples_.at(example); });
  for_each_batch(model_, inputs, [&](const data::Batch& batch, const data::Group& group) {
    use(logits_of({examples.begin() + group.first, examples.begin() + group.first + group.count}, batch));
  });
}

Tensor Labelling::logits_of(const std::vector<int64_t>& examples, const data::Batch& batch, const Tensor& nudge) const {
  nn::Tokens text = tokens_of(batch), written;
  if (has_two_halves(plan_.model)) written = shifted_right(text, plan_.model.start_token);
  text.nudge = nudge;
  // The votes get the rows that they were fitted to right, which would leave the layers nothing to learn. So each row
  // is shown the votes of the model that has not seen it, as a new text would be.
  if (votes_) {
    text.vectors =
        model_.body().tokens()(text.ids) - votes_as_vectors(votes_->own_part(examples, batch), plan_.model.width);
  }
  if (used_rows_) text.vectors = used_rows_->lookup(text.ids);
  if (used_rows_ && written.ids) written.vectors = used_rows_->lookup(written.ids);

  std::optional<nn::Evaluating> no_dropout;
  if (plan_.freezes_body) no_dropout.emplace(model_);
  const Tensor vectors = model_.read(text, written);
  no_dropout.reset();
  return model_.answer(vectors, batch.sequences);
}

Tensor Labelling::loss_of(const Tensor& logits, const data::Batch& batch) const {
  std::vector<int32_t> targets = batch.targets;
  const int64_t count = count_targets(targets);
  if (labels_texts_) std::erase(targets, kNoTarget);
  const double smoothing = plan_.label_smoothing;
  const bool balanced = plan_.balances_classes;
  if (smoothing == 0 && !balanced) return cross_entropy(logits, tensor(targets));

  const size_t labels = shares_.size();
  std::vector<float> wanted(targets.size() * labels);  // each row's probabilities, times its class's weight
  for (size_t row = 0; row < targets.size(); ++row) {
    if (targets[row] == kNoTarget) continue;
    const double weight = balanced ? 1 / (labels * shares_[targets[row]]) : 1;  // each class then has the same total
    std::fill_n(&wanted[row * labels], labels, static_cast<float>(weight * smoothing / labels));
    wanted[row * labels + targets[row]] += static_cast<float>(weight * (1 - smoothing));
  }
  return -sum(tensor(wanted, logits.shape()) * log_softmax(logits)) / static_cast<double>(count);
}

// For each text, from 0 to 1: how far the chance that it gives its right answers lies above a half, or
// above the share of those answers if that is more.
std::vector<double> Labelling::sureness(const Tensor& logits, const data::Batch& batch) const {
  const auto probabilities = probabilities_of(logits);
  std::vector<double> texts;
  for (int64_t i = 0; i < batch.sequences.count(); ++i) {
    double total = 0, usual = 0, count = 0;
    for (int64_t row = batch.sequences.start(i); row < batch.sequences.start(i + 1); ++row) {
      if (batch.targets[row] == kNoTarget) continue;
      total += probabilities[labels_texts_ ? i : row][batch.targets[row]];
      usual += std::max(0.5, shares_[batch.targets[row]]);
      ++count;
    }
    texts.push_back(total > usual && count > usual ? (total - usual) / (count - usual) : 0);
  }
  return texts;
}

Tensor Labelling::loss(const Part& part) const {
  const data::Batch batch = batch_of(part);
  const std::vector<int64_t> examples = examples_of(part);
  const Tensor logits = logits_of(examples, batch);
  return targets_ ? loss_for(plan_.model.problem, logits, targets_(examples)) : loss_of(logits, batch);
}

// Adversarial training adds the gradients of two passes. The first also finds the nudge to the embeddings that hurts
// most, and the second must be right in spite of it. Only what the model has learned is attacked, or else it would
// settle for ignoring the text.
Tensor Labelling::last_loss(const Part& part, const std::function<void(const Tensor&)>& backward) const {
  if (plan_.adversarial == 0) return loss(part);
  const data::Batch batch = batch_of(part);
  const Tensor probe = variable(zeros({batch.sequences.tokens(), plan_.model.width}));
  const Tensor logits = logits_of(examples_of(part), batch, probe);
  std::vector<double> sizes = sureness(logits, batch);
  for (double& size : sizes) size *= plan_.adversarial;
  backward(loss_of(logits, batch));
  return loss_of(logits_of(examples_of(part), batch, worst_nudge(probe.grad(), batch.sequences, sizes)), batch);
}

}  // namespace heed::train
