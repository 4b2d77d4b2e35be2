#include <heed/apps/train/run/run_layout.h>
#include <heed/apps/train/tasks/memory.h>
#include <heed/apps/train/tasks/model_task.h>
#include <heed/autograd/detail/narrow.h>
#include <heed/autograd/io/files.h>
#include <heed/autograd/translation.h>
#include <heed/data/hub.h>
#include <heed/data/tables/input.h>
#include <heed/nn/families/config_keys.h>
#include <heed/nn/nn.h>

namespace heed::train {

// A parameter that `weights` lacks starts fresh.
static nn::Model make_model(const nn::Config& config, uint64_t seed, const NamedTensors& weights,
                            nn::Builder::Stored how, const nn::LoraOptions& lora) {
  const auto stored = [&weights](const std::string& path, const Shape&) { return find_tensor(weights, path); };
  return nn::Model(config, nn::Builder(seed, DType::f32, stored, how).with_lora(lora));
}

Plan plan_run(const Request& request, const Start& start, const Defaults& defaults, double example_tokens,
              double longest) {
  Plan plan = request.resumes() ? plan_of(start) : make_plan(start, defaults, request.options, request.observer);
  if (plan.flags.has_adapters()) plan.model.most_kept_tokens = most_kept_tokens(plan.model);
  Workload work{plan.model, example_tokens > 0 ? example_tokens : std::min<double>(plan.context, longest), longest};
  for (const NamedTensor& weight : start.weights) {
    work.stored_parameters += plan.starts_fresh ? 0 : weight.tensor.size();
    if (heed::detail::stored_form(weight.tensor).dtype() == DType::bf16) work.stored_bytes = 2;
  }
  check_memory(request, plan.flags, work);
  return plan;
}

ModelTask::ModelTask(const Request& request, const Start& start, Plan plan, const DataRead& read, Record identity)
    : plan_(std::move(plan)),
      tokenizer_(start.tokenizer),
      model_(make_copy(start.weights)),
      identity_(std::move(identity)),
      inheritance_(start.inheritance) {
  if (precision() == Precision::int8) nn::quantize(model_, nn::ExactValues::kept);
  identity_["kind"] = request.kind.name;
  summary_.model = plan_.model.family->title;
  if (!traits_of(plan_.model.head).scores_tokens)
    summary_.model +=
        fmt::format(" {}", request.kind.problem == ProblemType::regression ? "regressor" : request.kind.name);
  summary_.command = request.kind.command;
  summary_.loss_unit = request.kind.loss_unit;
  summary_.lines = read.lines;
  summary_.read = read;
}

nn::Model ModelTask::make_copy(const NamedTensors& weights) const {
  nn::Model model =
      make_model(plan_.model, plan_.seed, weights, nn::Builder::Stored::copied, {plan_.flags.lora.value_or(0)});
  if (plan_.freezes_body) model.freeze([](const nn::Parameter& parameter) { return !parameter.in_head; });
  return model;
}

std::optional<nn::Model> ModelTask::first_model() const try {
  if (!plan_.flags.from) return std::nullopt;
  if (!plan_.flags.has_adapters()) return nn::load_model(*plan_.flags.from);
  return make_model(plan_.model, plan_.seed, model_.parameters(), nn::Builder::Stored::shared, {});
} catch (const Error&) {
  return std::nullopt;  // a resumed run does not need it to be there
}

void ModelTask::summarize(int64_t train_examples, int64_t valid_examples, std::string example, std::string counts) {
  summary_.train_examples = train_examples;
  summary_.valid_examples = valid_examples;
  summary_.steps_per_epoch = static_cast<double>(train_examples) / plan_.batch;
  summary_.example = std::move(example);
  if (const int64_t labels = std::ssize(plan_.model.labels); counts.empty()) {
    counts = tr("{} examples to train on and {} to validate on, {}", data::with_commas(train_examples),
                data::with_commas(valid_examples),
                labels > 1 ? tr("with {} labels and", data::with_commas(labels)) : translated("from"));
  }
  summary_.lines.push_back(tr("{} a vocabulary of {}", counts, data::with_commas(tokenizer_.size())));
  if (plan_.flags.has_adapters()) {
    int64_t trained = 0;
    for (const NamedTensor& parameter : model_.trained_parameters()) trained += parameter.tensor.size();
    summary_.lines.push_back(tr("LoRA of rank {}: {} parameters train, and the rest are frozen. --lora 0 trains all",
                                model_.lora().rank, data::with_commas(trained)));
  }
  for (const std::string& line : {inheritance_, plan_.advice})
    if (!line.empty()) summary_.lines.push_back(line);
}

void ModelTask::save_model(const NamedTensors& weights, const std::filesystem::path& folder) const {
  const nn::Config& config = plan_.model;
  const nn::Model model = make_model(config, kDefaultSeed, weights, nn::Builder::Stored::shared, model_.lora());
  const auto add_tokenizer = [&](const std::filesystem::path& to) {
    tokenizer_.save(to, config.context, config.segments > 0);
    data::remember_columns(to, summary_.read.columns);
  };
  nn::save_model(model, folder);
  add_tokenizer(folder);
  if (plan_.flags.has_adapters()) {
    nn::save_adapter(model, data::name_or_path_of(plan_.flags.from.value_or("")), folder / kAdapterFolder);
    add_tokenizer(folder / kAdapterFolder);
  }
  if (!generation_config_.empty()) replace_file(folder / nn::kGenerationConfigName, generation_config_);
}

Record ModelTask::notes() const {
  const nn::Config& config = plan_.model;
  const data::TokenizerFiles files = tokenizer_.to_files(config.context);
  Record notes{{kConfigNote, nn::to_config_file(config).json().text()},
               {"tokenizer", files.tokenizer},
               {"tokenizer_config", files.config},
               {kGenerationNote, generation_config_},
               {kInheritanceNote, inheritance_}};
  if (!config.logits_bias.empty()) notes[kLogitsBiasNote] = Json(config.logits_bias).text();
  return notes;
}

}  // namespace heed::train
