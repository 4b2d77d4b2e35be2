#include <heed/apps/train/answers/lost_text.h>
#include <heed/apps/train/run/run_layout.h>
#include <heed/apps/train/setting_table.h>
#include <heed/apps/train/tasks/head_start.h>
#include <heed/apps/train/tasks/start.h>
#include <heed/autograd/ops.h>
#include <heed/autograd/print.h>
#include <heed/autograd/translation.h>
#include <heed/data/tables/label_spellings.h>
#include <heed/nn/families/config_keys.h>
#include <heed/nn/families/tensor_names.h>
#include <heed/nn/nn.h>

#include <fmt/ranges.h>

#include <algorithm>

namespace heed::train {
namespace {

constexpr nn::Spelling<Activation> kActivationFlags[] = {{Activation::gelu_tanh, "gelu_tanh"},
                                                         {Activation::gelu, "gelu"},
                                                         {Activation::relu, "relu"},
                                                         {Activation::silu, "silu"}};

template <typename T, size_t N>
T value_of(const nn::Spelling<T> (&words)[N], const std::optional<std::string>& text, T otherwise) {
  for (const nn::Spelling<T>& word : words)
    if (text == word.text) return word.value;
  return otherwise;
}

template <typename T, size_t N>
std::string text_of(const nn::Spelling<T> (&words)[N], T value) {
  for (const nn::Spelling<T>& word : words)
    if (value == word.value) return std::string(word.text);
  fail("--from: heed cannot train a model with this one's activation");
}

Settings with_blocks_of(const nn::Config& config, Settings settings) {
  settings.norm = text_of(nn::kNorms, config.norm);
  settings.positions = text_of(nn::kPositions, config.positions);
  settings.activation = text_of(kActivationFlags, config.activation);
  return settings;
}

Start start_fresh(const Request& request, const std::function<data::Tokenizer(Settings&)>& learn_tokenizer) {
  Settings settings = request.settings;
  const data::Tokenizer tokenizer = learn_tokenizer(settings);
  nn::Config config(*request.kind.family);
  config.head = request.kind.head;
  config.vocabulary = tokenizer.size();
  if (config.head == nn::HeadKind::next_token) config.end_token = tokenizer.end_id().value_or(config.end_token);
  if (config.start_token >= 0) config.start_token = tokenizer.pad_id().value_or(config.start_token);
  if (settings.is_modern()) config = nn::modern(config);
  settings = with_blocks_of(with_settings(config, settings), settings);
  check_settings(settings);
  config.context = 0;
  return {settings, tokenizer, config};
}

void check_can_start(const TaskKind& kind, const std::string& from) {
  if (nn::holds_only_adapters(from))
    fail(
        "--from: {} holds only adapters. Start from a whole model: the folder of its run, or what PEFT's "
        "merge_and_unload() gives",
        from);
  const nn::Config stored = nn::load_config(from, nn::HeadKind::none);
  const nn::HeadKind head = nn::stored_head(from);
  if (kind.head != nn::HeadKind::next_token) {
    if (traits_of(kind.head).suits(stored.body())) return;
    fail("--from: {} holds a {}, and this kind of training starts from a BERT; make one with `train bert`", from,
         stored.family->title);
  }
  if (head != kind.head)
    fail("--from: {} holds a model that does not write; start from one that `generate` takes", from);
  if (const TaskKind* its = find_kind(head, stored.body()); its != &kind)
    fail("--from: {} holds a {}; use `train {}`", from, stored.family->title, its->name);
}

// The rows of a head for the same labels, in their new order. Nothing if the labels are others.
std::optional<Tensor> rows_for(const std::vector<std::string>& stored, const std::vector<std::string>& labels) {
  data::Spellings spellings;
  for (const std::string& label : stored) spellings[label] = 1;
  const data::Classes as_ours = data::merge_spellings(spellings, labels);
  std::map<std::string, int32_t> row_of;
  for (int32_t row = 0; row < std::ssize(stored); ++row) row_of[as_ours.by_spelling.at(stored[row])] = row;
  std::vector<int32_t> rows;
  for (const std::string& label : labels)
    if (row_of.contains(label)) rows.push_back(row_of[label]);
  return rows.size() == labels.size() && rows.size() == stored.size() ? std::optional(tensor(rows)) : std::nullopt;
}

Start start_from(const Request& request, const std::string& from, const std::vector<std::string>& labels) {
  if (std::error_code either_is_missing; std::filesystem::equivalent(from, request.folder.path(), either_is_missing))
    fail("--from and --out are both {}, so the model would be lost; choose another --out", from);
  check_can_start(request.kind, from);
  const ProblemType problem = request.kind.problem;
  std::optional<Tensor> rows;
  if (!labels.empty() && nn::stored_head(from) == request.kind.head) {
    const nn::Config stored = nn::load_config(from);
    if (stored.problem == problem) rows = rows_for(problem == ProblemType::regression ? labels : stored.labels, labels);
  }
  const nn::Model model = nn::load_model(
      from, {.head = request.kind.head, .labels = rows ? std::vector<std::string>() : labels, .problem = problem});
  nn::Config config = model.config();
  const bool pools = config.head == nn::HeadKind::classifier && !rows && !request.settings.has_adapters() &&
                     request.settings.layers != config.layers && wants_pooling_layer(from, config);
  if (pools) ++config.layers;
  if (request.settings.is_modern() && !config.gated && recipe_of_run(from) != "modern")
    request.warn(fmt::format("--from keeps the classic blocks of {}, whatever --recipe says", from));

  Settings fitted = with_blocks_of(config, request.settings);
  fitted.layers = config.layers, fitted.heads = config.heads, fitted.width = config.width;
  if (fitted.context > config.context) fitted.context = config.context;  // shorter windows than it can see are fine
  check_agreement(request.settings, fitted, fmt::format("the model in {} has", from),
                  "--from keeps a model's shape, so leave that out");

  Start start{fitted, data::Tokenizer::load(from), config};
  check_tokenizer_fits(start.tokenizer, config.vocabulary, from);
  start.has_new_labels = !rows, start.has_pooling_layer = pools;
  if (pools) start.weights = pooling_layer(config);
  const nn::TensorNames names(config);
  std::vector<std::string> fresh;
  for (const nn::Parameter& parameter : model.describe_parameters()) {
    const bool is_by_label = rows && parameter.in_head && parameter.name.starts_with("classifier.");
    if (pools && parameter.in_head) continue;
    if (parameter.is_fresh) {
      fresh.push_back(names.find(parameter.name).name);
    } else {
      start.weights.push_back(
          {parameter.name, is_by_label ? lookup(parameter.tensor.detach(), *rows) : parameter.tensor});
    }
  }
  if (request.settings.has_adapters() && traits_of(config.head).scores_tokens && !fresh.empty())
    fail("{} lacks {}, and adapters cannot learn that; give --lora 0", from, fresh[0]);
  if (config.head == nn::HeadKind::next_token) {
    start.generation_config = nn::read_generation_config(from);
  } else if (pools) {
    start.inheritance = tr("The weights come from {}. A new layer takes the mean of its tokens, for a new head", from);
  } else if (fresh.empty()) {
    start.inheritance = tr("All weights come from {}{}", from,
                           config.head == nn::HeadKind::none ? "" : translated(", those of its head too"));
  } else {
    start.inheritance =
        tr("The weights come from {}. Only the new head starts fresh: {}", from, fmt::join(fresh, ", "));
  }
  return start;
}

nn::ConfigFile saved_config(const Checkpoint& saved) {
  const auto note = saved.notes.find(kConfigNote);
  return nn::ConfigFile(Json::parse(note == saved.notes.end() ? "{}" : note->second, kConfigNote));
}

// They are not in the checkpoint. The run's own model has them, once that is saved, unless adapters were merged in.
void add_frozen_weights(const Request& request, const std::vector<std::string>& labels, Start& start) {
  const std::filesystem::path home = request.folder.files().home();
  const bool has_own = request.settings.freeze && std::filesystem::exists(home / kWeights);
  const std::string folder = has_own ? home.string() : request.settings.from.value_or("");
  if (!std::filesystem::exists(folder))
    fail(
        "cannot resume {}: its frozen weights are those of {}, which is gone; put it back, or start a new run --from "
        "this one",
        home.string(), folder);
  const nn::Model frozen =
      nn::load_model(folder, {.head = request.kind.head, .labels = labels, .problem = request.kind.problem});
  NamedTensors weights = frozen.parameters();
  if (frozen.config().layers < start.config.layers)
    std::ranges::copy(pooling_layer(start.config), std::back_inserter(weights));
  for (const NamedTensor& weight : weights)
    if (!find_tensor(start.weights, weight.name)) start.weights.push_back(weight);
}

Start resume(const Request& request, const std::vector<std::string>& labels) {
  const RunFiles& files = request.folder.files();
  const std::string source = "the checkpoint in " + files.path().string();
  Record notes = files.saved()->notes;
  const auto tokenizer = data::Tokenizer::from_files({notes["tokenizer"], notes["tokenizer_config"]}, source);
  Start start{request.settings, tokenizer, nn::Config(*request.kind.family)};
  naming_file(source + " is damaged",
              [&] { start.config = nn::read_config(saved_config(*files.saved()), request.kind.head); });
  start.weights = files.saved()->weights;  // so a false size is found before it is allocated
  start.generation_config = notes[kGenerationNote], start.inheritance = notes[kInheritanceNote];

  // What config.json leaves to the weights, or to the recipe.
  start.config.zero_outputs = request.settings.is_modern() && !request.settings.from;
  if (!notes[kLogitsBiasNote].empty()) {
    const Json bias = Json::parse(notes[kLogitsBiasNote], source, INT32_MAX);
    for (const Json& value : JsonView(bias, kLogitsBiasNote).array())
      start.config.logits_bias.push_back(static_cast<float>(JsonView(value, kLogitsBiasNote).number()));
  }

  const auto is_tokens = [](const NamedTensor& weight) { return weight.name.ends_with("tokens.weight"); };
  if ((request.settings.freeze || request.settings.has_adapters()) && std::ranges::none_of(start.weights, is_tokens))
    add_frozen_weights(request, labels, start);
  start.config.tied = !find_tensor(start.weights, "output.weight");
  const auto tokens = std::ranges::find_if(start.weights, is_tokens);
  if (tokens != start.weights.end() &&
      (tokens->tensor.rank() != 2 || tokens->tensor.shape(0) != start.config.vocabulary)) {
    fail("{} is damaged: its vocabulary is {}, but {} has the shape {}", source, start.config.vocabulary, tokens->name,
         to_string(tokens->tensor.shape()));
  }
  check_tokenizer_fits(start.tokenizer, start.config.vocabulary, source);
  return start;
}

}  // namespace

Start find_start(const Request& request, const std::function<data::Tokenizer(Settings&)>& learn_tokenizer,
                 const std::vector<std::string>& labels) {
  Start start = request.resumes()       ? resume(request, labels)
                : request.settings.from ? start_from(request, request.settings.from.value_or(""), labels)
                                        : start_fresh(request, learn_tokenizer);
  start.config.labels = labels, start.config.problem = request.kind.problem;
  return start;
}

nn::Config with_settings(nn::Config config, const Settings& settings) {
  if (config.context == 0) config.context = settings.context.value_or(1);  // any other belongs to existing weights
  config.layers = settings.layers.value_or(config.layers);
  config.heads = settings.heads.value_or(config.heads);
  config.width = settings.width.value_or(config.width);
  config.norm = value_of(nn::kNorms, settings.norm, config.norm);
  config.positions = value_of(nn::kPositions, settings.positions, config.positions);
  config.activation = value_of(kActivationFlags, settings.activation, config.activation);
  // Another rate of dropout than the model came with holds at every site.
  if (settings.dropout && settings.dropout != config.dropout)
    config.attention_dropout = config.head_dropout = std::nullopt;
  if (settings.dropout == 0.0) config.hidden_dropout = 0;
  config.dropout = settings.dropout.value_or(config.dropout);
  return config;
}

void recall_labels(const Request& request, data::TableOptions& options) {
  if (!request.resumes() || !request.kind.has_labels()) return;
  naming_file("the checkpoint in " + request.folder.path().string() + " is damaged", [&] {
    const nn::Config saved = nn::read_config(saved_config(*request.folder.files().saved()), request.kind.head);
    options.known_labels = saved.labels, options.known_problem = saved.problem;
  });
}

}  // namespace heed::train
