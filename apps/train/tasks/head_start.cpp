#include <heed/apps/train/answers/batches.h>
#include <heed/apps/train/linear/logistic.h>
#include <heed/apps/train/tasks/head_start.h>
#include <heed/apps/train/tasks/initial_weights.h>
#include <heed/autograd/ops.h>
#include <heed/data/tables/cells.h>
#include <heed/nn/models/sentence_recipe.h>

#include <algorithm>

namespace heed::train {

bool wants_pooling_layer(const std::filesystem::path& folder, const nn::Config& config) try {
  return std::filesystem::exists(folder / "modules.json") && config.body() == nn::BodyKind::encoder &&
         config.norm == nn::Norm::post && !config.adds_distances &&
         nn::load_sentence_recipe(folder).pooling == nn::Pooling::mean;
} catch (const Error&) {
  return false;  // its body is of use, however it makes its vectors
}

// With no query, all tokens are attended to alike. Their mean is then made so large that, after the norm, the residual
// adds next to nothing.
NamedTensors pooling_layer(const nn::Config& classifier) {
  constexpr double kGain = 5;
  const int64_t width = classifier.width;
  const Tensor same = identity(width);
  const std::string at = fmt::format("bert.layers.{}.", classifier.layers - 1);
  // Each activation is nearly linear somewhere: tanh around 0, and the others above it.
  const bool has_tanh = classifier.family->head(classifier).activation == Activation::tanh;
  return {{at + "attention.query.weight", zeros({width, width})},
          {at + "attention.value.weight", same * kGain},
          {at + "attention.output.weight", same * kGain},
          {at + "feed_forward.down.weight", zeros({width, classifier.hidden_width()})},
          {"pooler.weight", same * 0.5},
          {"pooler.bias", full({width}, has_tanh ? 0 : 0.5)}};
}

HeadFit::HeadFit(const nn::Model& model, const data::Tokenizer& tokenizer, const Plan& plan,
                 const LabelledExamples& examples, const TargetsOf& targets, bool names_help)
    : sample_(spread_evenly(plan.flags.head_rows.value_or(0), examples.count())),
      balances_classes_(plan.balances_classes) {
  constexpr int64_t kRowsOfName = 3;
  auto inputs = transformed(sample_, [&](int64_t example) { return examples.at(example); });
  auto classes = transformed(inputs, [](const data::Example& example) { return example.targets[0]; });
  // A sentence model puts "card_arrival" near the texts that are about that.
  const std::vector<std::string>& labels = plan.model.labels;
  for (int32_t label = 0; names_help && !targets && label < std::ssize(labels); ++label) {
    std::string name = labels[label];
    std::ranges::replace(name, '_', ' ');
    if (name.size() < 3 || !data::has_letter(name)) continue;
    data::Encoding input = encode_row(tokenizer, name, "", {.max_length = plan.context});
    inputs.insert(inputs.end(), kRowsOfName, {input.ids, std::vector(input.ids.size(), kNoTarget), input.segments});
    classes.resize(inputs.size(), label), sample_.resize(inputs.size(), -1);
  }
  targets_ = targets ? targets(sample_) : tensor(classes);

  std::vector<Tensor> features;
  const data::LongJob job("Fitting the head", std::ssize(inputs));
  for_each_batch(model, inputs, [&](const data::Batch& batch, const data::Group& group) {
    features.push_back(cast(model.head().transform(model.read(tokens_of(batch))), DType::f32));
    job.reach(group.first + group.count);
  });
  features_ = concat(features);
}

void HeadFit::fit(const nn::Model& model, const std::function<bool(int64_t example)>& is_taught) const {
  std::vector<int32_t> rows;
  for (int32_t row = 0; row < std::ssize(sample_); ++row)
    if (sample_[row] < 0 || is_taught(sample_[row])) rows.push_back(row);
  if (rows.empty()) return;
  const NamedTensors parameters = model.parameters();
  const Tensor weight = find_tensor(parameters, "classifier.weight"), bias = find_tensor(parameters, "classifier.bias");
  const int64_t labels = weight.shape(0);
  const Tensor targets = lookup(targets_, tensor(rows));
  LinearFit fit =
      fit_linear(lookup(features_, tensor(rows)), targets, model.config().problem, labels, static_cast<bool>(bias));
  if (balances_classes_) {  // by Bayes' rule, as if all were as common
    std::vector<float> counts(labels, 1);
    for (const int32_t label : targets.to_vector<int32_t>()) ++counts[label];
    fit.bias = fit.bias - log(tensor(counts));
  }
  const NoGrad no_grad;
  weight.assign(fit.weight);
  if (bias) bias.assign(fit.bias);
}

}  // namespace heed::train
