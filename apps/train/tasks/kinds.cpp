#include <heed/apps/train/run/migration.h>
#include <heed/apps/train/setting_table.h>
#include <heed/apps/train/tasks/class_scores.h>
#include <heed/apps/train/tasks/defaults.h>
#include <heed/apps/train/tasks/evaluating.h>
#include <heed/apps/train/tasks/memory.h>
#include <heed/apps/train/tasks/start.h>
#include <heed/nn/nn.h>

namespace heed::train {

using Make = std::unique_ptr<DataTask>(const Request&);
using Evaluate = Evaluation(const EvalRequest&);
Make make_gpt_task, make_t5_task, make_bert_task, make_classifier_task, make_tagger_task, make_embedder_task;
Evaluate evaluate_gpt, evaluate_bert, evaluate_classifier, evaluate_tagger, evaluate_embedder;

namespace {

using enum nn::HeadKind;
constexpr int64_t kUsualRank = 16;
constexpr TaskKind kKinds[] = {
    {"gpt", &nn::kGpt2, next_token, "generate", "nats a token", make_gpt_task, evaluate_gpt},
    {"t5", &nn::kT5, next_token, "generate", "nats a token", make_t5_task, evaluate_seq2seq},
    {"bert", &nn::kBert, masked_token, "fill", "nats a masked token", make_bert_task, evaluate_bert},
    {"classifier", &nn::kBert, classifier, "classify", "nats an example", make_classifier_task, evaluate_classifier,
     ProblemType::single, "accuracy", score_classes},
    {"classifier", &nn::kBert, classifier, "classify", "nats a label", make_classifier_task, evaluate_classifier,
     ProblemType::multi, "micro_f1", score_label_sets},
    {"classifier", &nn::kBert, classifier, "classify", "in mean squared error", make_classifier_task,
     evaluate_classifier, ProblemType::regression, "pearson", score_regression},
    {"tagger", &nn::kBert, tagger, "tag", "nats a word", make_tagger_task, evaluate_tagger},
    {"embedder", &nn::kBert, none, "embed", "nats a text", make_embedder_task, evaluate_embedder},
};

void check_settings_suit(const TaskKind& kind, Settings given) {
  if (const char* flag = flag_for_running_text(given); flag && kind.family->body != nn::BodyKind::decoder)
    fail("{} is for a GPT on text, not for a {}; leave it out", flag, kind.name);
  if (given.letter_case && kind.family->body != nn::BodyKind::encoder)
    fail("--case is for a BERT's tokenizer, not for a {}'s; leave it out", kind.name);
  if (given.positions == "relative" && !given.from && kind.family->body != nn::BodyKind::encoder_decoder)
    fail("--positions relative is for a T5; a {} takes learned, sinusoidal, rotary or none", kind.family->title);
  if ((given.folds || given.head_rows) && kind.head != classifier)
    fail("--folds and --head-rows are for a classifier, not for a {}; leave them out", kind.name);
  for (const Setting& setting : list_settings(given)) {
    if (!kind.has_labels() && setting.heading == kLabellingHeading && !setting.text().empty())
      fail("{} is for a classifier or a tagger, not for a {}; leave it out", setting.flag, kind.name);
  }
}

// Training all the weights of a chat model on one task makes it forget the others, and takes half as long again.
bool wants_adapters(const Request& request) {
  const Settings& given = request.settings;
  if (!given.from || given.lora || given.freeze || request.resumes()) return false;
  if (nn::holds_only_adapters(*given.from)) return false;  // it is refused later
  if (is_short_of_memory(request)) return true;
  return request.kind.family->body == nn::BodyKind::decoder &&
         all_parameters(nn::load_config(*given.from)) >= kPretrainedWriter &&
         !data::Tokenizer::load(*given.from).chat_template().empty();
}

// A finished run goes on if it is given a greater length. Its learning rate then follows the schedule of that length.
void lengthen_if_asked(const Settings& given, DataTask& task, RunFiles& files) {
  const Checkpoint& saved = *files.saved();
  const int64_t steps =
      given.steps.value_or(std::llround(std::min(given.epochs.value_or(0) * task.summary().steps_per_epoch, 1e12)));
  if (steps <= saved.step || steps == saved.settings.steps) return void(files.settings_for(given));
  if (saved.settings.folds) {
    fail("the run in {} was cross-validated for its own length, and cannot be made longer; start a new one",
         files.path().string());
  }
  Settings longer = saved.settings;
  longer.steps = steps, longer.epochs = given.epochs, longer.time.reset(), longer.plateau.reset();
  longer.decay_start = given.decay_start, longer.decay_steps = given.decay_steps;
  task.lengthen(longer);
  files.reopen(longer);
}

}  // namespace

std::vector<std::string> task_kinds() {
  std::vector<std::string> names = transformed<std::string>(kKinds, &TaskKind::name);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

// Only models that write are trained in two ways, by their bodies.
const TaskKind* find_kind(nn::HeadKind head, nn::BodyKind body, ProblemType problem) {
  for (const TaskKind& kind : kKinds)
    if (kind.head == head && kind.problem == problem && (head != next_token || kind.family->body == body)) return &kind;
  return nullptr;
}

std::unique_ptr<DataTask> make_task(std::string_view name, const DataFiles& files, const Settings& given,
                                    const RunFolder& folder, Observer& observer, const LoopOptions& options) {
  const TaskKind* kind = std::ranges::find(kKinds, name, &TaskKind::name);
  if (kind == std::end(kKinds)) fail("there is no kind of training named \"{}\"", name);
  check_settings(given);
  check_settings_suit(*kind, given);
  if (const Checkpoint* saved = folder.files().saved();
      saved && saved->identity.contains("kind") && saved->identity.at("kind") != name) {
    fail("cannot resume {}: its kind was {}, and this one is {}", folder.path().string(), saved->identity.at("kind"),
         name);
  }
  const bool has_finished = folder.resumes() && folder.files().saved()->finished;
  Settings settings = given;
  if (has_finished) settings.steps.reset(), settings.epochs.reset();
  settings = folder.files().settings_for(settings);
  if (settings.from && !settings.recipe && !folder.resumes()) settings.recipe = recipe_of_run(*settings.from);
  Request request{*kind, files, settings, folder, observer, options};
  recall_labels(request, request.train.options);
  if (wants_adapters(request)) request.settings.lora = kUsualRank;
  if (precision() == Precision::int8 && !request.settings.freeze && !request.settings.has_adapters())
    throw Int8Refused();
  check_least_memory(request);
  std::unique_ptr<DataTask> task = kind->make(request);
  adopt_split(request, *task);
  if (has_finished) lengthen_if_asked(given, *task, folder.files());
  return task;
}

}  // namespace heed::train
