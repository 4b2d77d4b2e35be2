#include <heed/apps/train/ranks/ranks.h>
#include <heed/apps/train/tasks/memory.h>
#include <heed/apps/train/tasks/planner.h>
#include <heed/autograd/error.h>
#include <heed/autograd/io/control_groups.h>
#include <heed/autograd/runtime.h>
#include <heed/autograd/scopes.h>
#include <heed/data/text/decoder.h>
#include <heed/nn/models/checkpoint.h>

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

namespace heed::train {
namespace {

constexpr double kProgramBytes = 25e6;
constexpr double kMostKeptBytes = 640e6;  // of activations, with adapters

struct MemoryLimit {
  double bytes;
  std::string_view source;  // for people: "the machine has"
};

// The least of the machine's memory, the process's limits and those of its control groups. Swap does not count.
// The `ranks` on this machine share all but the process's own limits.
MemoryLimit memory_limit(int64_t ranks) {
  MemoryLimit least{static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE)),
                    translated("the machine has")};
  const auto consider = [&](double bytes, std::string_view source) {
    if (bytes < least.bytes) least = {std::max(bytes, 0.0), source};
  };
  consider(heed::detail::control_group_bytes(), translated("its container or control group allows"));
  if (ranks > 1) least = {least.bytes / ranks, "each of the ranks on this machine has"};
  // These two count addresses, and so the threads' stacks too, and the first also the libraries.
  const double stacks = 8e6 * threads(), libraries = 60e6;
  if (rlimit limit{}; getrlimit(RLIMIT_AS, &limit) == 0)
    consider(static_cast<double>(limit.rlim_cur) - stacks - libraries, "`ulimit -v` leaves");
  if (rlimit limit{}; getrlimit(RLIMIT_DATA, &limit) == 0)
    consider(static_cast<double>(limit.rlim_cur) - stacks, "`ulimit -d` leaves");
  return least;
}

// In bytes, at the peak.
struct MemoryNeed {
  double model = 0;  // with its gradients, its optimizer and its best weights
  double fixed = 0;  // the program, the output layer's chunk of logits, and relative positions
  double example = 0;

  double total(double examples) const { return model + fixed + examples * example; }
};

bool has_labels(const Workload& work) { return !traits_of(work.model.head).scores_tokens; }

// The examples whose activations this process holds at one time.
double examples_at_once(const Workload& work, const Settings& settings) {
  return std::ceil(static_cast<double>(settings.batch.value_or(1)) / (settings.accumulate.value_or(1) * work.ranks));
}

// A parameter that trains has, beside its value, a best value, a gradient and the optimizer's moments.
double bytes_of_model(const Workload& work, const Settings& settings) {
  const nn::Config& model = work.model;
  const double waves = settings.positions == "sinusoidal" ? static_cast<double>(position_rows(model)) * model.width : 0;
  const double all = work.stored_parameters > 0 ? work.stored_parameters : all_parameters(model) - waves;
  if (settings.has_adapters())
    return work.stored_bytes * all + 5 * sizeof(float) * adapter_parameters(model, settings.lora.value_or(0));
  // With labels, only the few rows of a pretrained table that the data uses are trained.
  const double unused = has_labels(work) && settings.from ? static_cast<double>(model.vocabulary) * model.width : 0;
  const double trained = settings.freeze ? 0 : std::max(0.0, all - unused);
  const double with_one_moment = settings.optimizer == "sgd"    ? trained
                                 : settings.optimizer == "muon" ? std::min(trained, layer_parameters(model))
                                                                : 0;
  return sizeof(float) * (waves + (settings.freeze ? 1 : 2) * all + 3 * trained - with_one_moment);
}

// What the layers keep for backward, and what the layer at work needs beside.
double bytes_of_token(const nn::Config& model, bool is_frozen) {
  const double narrow = precision() == Precision::bf16 ? 2 : 4, width = model.width;
  const double operand = precision() == Precision::f32 ? 4 : 2;  // what only a weight's gradient reads
  const double sublayer = (sizeof(float) + operand) * width;     // its input, before and after the norm
  const double queries = static_cast<double>(model.heads) * model.head_width();
  const auto keys = static_cast<double>(model.key_width());
  // Queries, keys, values and output. Norms on the heads keep their inputs, and leave the rest in f32.
  const double attention = sublayer + (model.norms_heads ? 3 * sizeof(float) : 2 * narrow) * (queries + keys);
  const double feed_forward = sublayer + (2 * operand + (model.gated ? 2 * narrow : 0)) * model.hidden_width();
  // Cross-attention costs a source's token its keys and values, and a target's about as much.
  const double layer = attention + feed_forward + (has_two_halves(model) ? 3 * narrow * width : 0);
  const bool reads_first_only = traits_of(model.head).answers_per_text && model.body() == nn::BodyKind::encoder;
  const double kept = model.layers * layer - (reads_first_only ? feed_forward + 2 * narrow * width : 0);
  return (is_frozen ? 0 : kept) + 8 * sizeof(float) * width;
}

std::string as_size(double bytes) {
  return bytes < 1e9 ? fmt::format("{:.0f} MB", std::ceil(bytes / 1e6)) : fmt::format("{:.1f} GB", bytes / 1e9);
}

std::string what_to_lower(const Workload& work, const Settings& settings, const MemoryNeed& need, double usable) {
  if (const double fitting = work.ranks * std::floor((0.9 * usable - need.total(0)) / need.example); fitting >= 1) {
    return tr("lower --batch to {} or less, or take it in parts with --accumulate {} or more", fitting,
              std::ceil(settings.batch.value_or(1) / fitting));
  }
  if (need.fixed + need.example > std::max(need.model, usable / 2)) return "lower --context";
  if (settings.lora == 0) return "leave out --lora 0, so that only adapters train";
  if (settings.from)
    return has_labels(work) && !settings.freeze ? translated("start from a smaller model, or add --freeze")
                                                : translated("start from a smaller model");
  const nn::Config& model = work.model;
  if (layer_parameters(model) >= all_parameters(model) / 2) return translated("lower --width or --layers");
  return position_rows(model) > model.vocabulary ? translated("lower --context or --width")
                                                 : translated("lower --vocab or --width");
}

MemoryNeed estimate_memory(const Workload& work, const Settings& settings) {
  // The loss takes 256 rows of logits at a time, or more of a small vocabulary; in bf16, with their gradient beside.
  const double logit_rows =
      has_labels(work) ? 0 : std::min(256.0, examples_at_once(work, settings) * work.example_tokens);
  const double logits = logit_rows * work.model.vocabulary * (precision() == Precision::bf16 ? 6 : 4);
  // For each pair of positions: its bucket twice, and by head the bias as looked up, as laid out, and its gradient.
  const double pairs = settings.positions == "relative" ? work.longest * work.longest : 0;
  const double example = work.example_tokens * bytes_of_token(work.model, settings.freeze);
  const double recomputed = kMostKeptBytes / examples_at_once(work, settings) + example / work.model.layers +
                            work.example_tokens * sizeof(float) * work.model.width * work.model.layers;
  return {.model = bytes_of_model(work, settings),
          .fixed = kProgramBytes + logits + pairs * sizeof(float) * (2 + 3 * settings.heads.value_or(1)),
          .example = settings.has_adapters() ? std::min(example, recomputed) : example};
}

// Nothing if the model's weights do not bear its config.json out: loading it will say what is wrong.
std::optional<nn::Config> least_model(const Request& request) try {
  const Settings& settings = request.settings;
  if (!settings.from) {
    nn::Config model(*request.kind.family);
    model.head = request.kind.head, model.context = 0;
    const Size least{.layers = 1, .width = model.body() == nn::BodyKind::decoder ? 32 : 64};  // of any default
    return with_settings(settings.is_modern() ? nn::modern(model) : model, with_size(settings, least));
  }
  const nn::Config model = nn::load_config(*settings.from, request.kind.head);
  double stored_bytes = 0;
  for (const auto& entry : std::filesystem::directory_iterator(*settings.from))
    stored_bytes += entry.path().extension() == ".safetensors" ? static_cast<double>(entry.file_size()) : 0;
  return 2 * all_parameters(model) <= 1.1 * stored_bytes ? std::optional(model) : std::nullopt;  // f16 is the narrowest
} catch (const std::runtime_error&) {
  return std::nullopt;
}

// The mean number of words in the lines that have any. A line counts for `most` at most.
double words_per_line(std::string_view text, double most) {
  double words = 0, lines = 0;
  for (const std::string& line : data::split_lines(text)) {
    double count = 0;
    for (size_t at = 0; (at = line.find_first_not_of(" \t", at)) != std::string::npos; at = line.find(' ', at)) ++count;
    words += std::min(count, most);
    lines += count > 0 ? 1 : 0;
  }
  return words / std::max(lines, 1.0);
}

// Of plain text: a GPT fills its context if the file is long, and a line gives the others a token or more for each
// word, in parts of half the context or more. Nothing is known of a table or a pipe before it is read.
double least_example_tokens(const Request& request) {
  constexpr double kMostBytesPerToken = 32;
  constexpr int64_t kLeastUsualContext = 48;
  const DataFiles& files = request.files;
  std::error_code has_no_size;
  const auto bytes = static_cast<double>(std::filesystem::file_size(files.train, has_no_size));
  if (has_no_size || request.kind.has_labels() || request.train.is_table()) return 1;
  const auto context =
      static_cast<double>(request.settings.context.value_or(request.settings.from ? 1 : kLeastUsualContext));
  if (request.kind.family->body == nn::BodyKind::decoder) return std::clamp(bytes / kMostBytesPerToken, 1.0, context);
  return 1 + words_per_line(data::read_start_of_text(request.train.file, files.reading.encoding), context / 2);
}

}  // namespace

void check_memory(const Request& request, const Settings& settings, Workload work, std::string_view how_much) {
  const Ranks& ranks = or_alone(request.options.ranks);
  work.ranks = ranks.count();
  const MemoryNeed need = estimate_memory(work, settings);
  const double total = need.total(examples_at_once(work, settings));
  const MemoryLimit limit = memory_limit(ranks.count_on_this_machine());
  if (total <= limit.bytes) return;
  fail("this run needs {} {} of memory ({} for the model and its optimizer, {} for a batch), and {} {}; {}", how_much,
       as_size(total), as_size(need.model), as_size(total - need.model), limit.source, as_size(limit.bytes),
       (request.resumes() ? "resume with more, or start a new run --from this one and " : "") +
           what_to_lower(work, settings, need, limit.bytes));
}

void check_least_memory(const Request& request) {
  if (request.resumes()) return;  // it has fitted before, most likely here
  const std::optional<nn::Config> model = least_model(request);
  if (!model) return;
  Settings settings = request.settings;
  if (!settings.optimizer && settings.is_modern()) settings.optimizer = "muon";
  const bool may_take_parts = settings.from && request.kind.head != nn::HeadKind::next_token;
  if (!settings.accumulate && may_take_parts) settings.accumulate = settings.batch;
  if (!settings.accumulate && settings.has_adapters()) settings.accumulate = settings.batch;
  check_memory(request, settings, {.model = *model, .example_tokens = least_example_tokens(request), .stored_bytes = 2},
               translated("at least"));
}

bool is_short_of_memory(const Request& request) {
  const std::optional<nn::Config> model = least_model(request);
  const MemoryLimit limit = memory_limit(or_alone(request.options.ranks).count_on_this_machine());
  return model && bytes_of_model({*model, 1}, request.settings) > 0.6 * limit.bytes;
}

int64_t most_kept_tokens(const nn::Config& model) {
  return std::llround(kMostKeptBytes / bytes_of_token(model, false));
}

void check_weights_fit(const std::filesystem::path& folder) {
  const Json file = Json::read(folder / "config.json");
  const bool is_narrow = file["torch_dtype"].scalar == "bfloat16" || file["dtype"].scalar == "bfloat16";
  const double parameters = all_parameters(nn::load_config(folder)), bytes = parameters * (is_narrow ? 2 : 4);
  if (const MemoryLimit limit = memory_limit(1); bytes + kProgramBytes > limit.bytes) {
    fail(
        "the model has {:.1f} billion parameters, which need {} of memory, and {} {}; its weights were not downloaded. "
        "Choose a smaller model",
        parameters / 1e9, as_size(bytes), limit.source, as_size(limit.bytes));
  }
}

}  // namespace heed::train
