#include <heed/apps/bench/machine.h>
#include <heed/apps/cli/model_folder.h>
#include <heed/apps/cli/output.h>
#include <heed/apps/train/ranks/mpi/job.h>
#include <heed/autograd/print.h>
#include <heed/autograd/runtime.h>
#include <heed/nn/families/family.h>
#include <heed/nn/models/checkpoint.h>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>

namespace heed::cli {
namespace {

void describe_machine(bool json) {
  const std::string kernels = kernels_in_use();
  if (json) {
    return print_json({{"version", HEED_VERSION},
                       {"processor", bench::processor_name()},
                       {"kernels", kernels},
                       {"available_kernels", available_kernels()},
                       {"threads", threads()},
                       {"precision", precision_name()},
                       {"native_bf16", has_native_bf16()},
                       {"mpi", mpi::library_name()}});
  }
  print_line("version    {}", HEED_VERSION);
  print_line("processor  {}", bench::processor_name());
  print_line("kernels    {} (HEED_KERNELS can be {})", kernels, fmt::join(available_kernels(), ", "));
  print_line("threads    {}", threads());
  print_line("precision  {} (bf16 runs in {})", precision_name(), has_native_bf16() ? "hardware" : "software");
  print_line("MPI        {}", mpi::library_name().empty() ? "not built in" : mpi::library_name());
}

// A line of the table of parameters.
struct Row {
  std::string name, shapes;
  int64_t parameters = 0;
};

// The path of the layer that holds a parameter, such as encoder.layers.2. Empty if none does.
std::string layer_of(const std::string& path) {
  constexpr std::string_view kLayers = "layers.";
  const size_t stack = path.find(kLayers);
  return stack == std::string::npos ? "" : path.substr(0, path.find('.', stack + kLayers.size()));
}

// A row for each module. A layer with the same tensors as the last one that was spelled out gets a single row.
std::vector<Row> rows_of(const NamedTensors& parameters) {
  std::map<std::string, std::string> contents;  // of each layer: its stack, and its parameters' names
  for (const auto& [path, tensor] : parameters) {
    const std::string layer = layer_of(path);
    contents[layer] += layer.substr(0, layer.rfind('.')) + path.substr(layer.size());
  }
  std::vector<Row> rows;
  std::string spelled_out;
  for (const auto& [path, tensor] : parameters) {
    const std::string layer = layer_of(path);
    if (contents[layer] != contents[spelled_out]) spelled_out = layer;
    const bool repeats = layer != spelled_out;
    const std::string name = repeats ? layer : path.substr(0, path.rfind('.'));
    if (rows.empty() || rows.back().name != name)
      rows.push_back({name, repeats ? "as " + spelled_out.substr(spelled_out.find("layers.")) : ""});
    Row& row = rows.back();
    if (!repeats) row.shapes += (row.shapes.empty() ? "" : " + ") + to_string(tensor.shape());
    row.parameters += tensor.size();
  }
  return rows;
}

// As in "pre-norm RMSNorm, rotary positions, a gated SiLU feed-forward of 320".
std::string blocks_in_words(const nn::Config& config) {
  // In the order of their enums.
  constexpr const char* kPositions[] = {"no", "sinusoidal", "learned", "relative", "rotary"};
  constexpr const char* kActivations[] = {"linear", "ReLU", "GELU", "GELU", "SiLU", "tanh"};
  const bool is_rms = config.norm_kind == nn::NormKind::rms;
  return fmt::format("{} {}, {} positions, a {}{} feed-forward of {}",
                     config.norm == nn::Norm::pre ? "pre-norm" : "post-norm", is_rms ? "RMSNorm" : "LayerNorm",
                     kPositions[static_cast<int>(config.positions)], config.gated ? "gated " : "",
                     kActivations[static_cast<int>(config.activation)], with_commas(config.hidden_width()));
}

void describe_model(const nn::Model& model, bool json) {
  const nn::Config& config = model.config();
  const nn::HeadTraits& head = traits_of(config.head);
  if (json) {
    const bool is_like_bert =
        config.body() == nn::BodyKind::encoder && nn::Config(*config.family).norm == nn::Norm::post;
    std::vector<Json> tensors;
    for (const auto& [name, tensor] : model.parameters())
      tensors.push_back(Json::object({{"name", name}, {"shape", tensor.shape()}, {"parameters", tensor.size()}}));
    return print_json({{"architecture", fmt::format("{}{}", is_like_bert ? "bert" : config.family->type, head.ending)},
                       {"family", config.family->type},
                       {"parameters", model.parameter_count()},
                       {"layers", config.layers},
                       {"heads", config.heads},
                       {"width", config.width},
                       {"context", config.context},
                       {"vocabulary", config.vocabulary},
                       {"blocks", blocks_in_words(config)},
                       {"labels", config.labels},
                       {"tensors", tensors}});
  }
  std::string title =
      fmt::format("{}{}", config.family->title, head.scores_tokens ? "" : fmt::format(" {}", head.title));
  if (config.body() == nn::BodyKind::encoder_decoder) {
    title += config.decoder_depth() == config.layers
                 ? ", in each half"
                 : fmt::format(" with a decoder of depth {}; its encoder", config.decoder_layers);
  }
  print_line("{}: layers {}, heads {}, width {}, context {}, vocabulary {}", title, config.layers, config.heads,
             config.width, config.context, with_commas(config.vocabulary));
  print_line("blocks: {}", blocks_in_words(config));
  if (!config.labels.empty())
    print_line("labels: {}", data::on_one_line(fmt::format("{}", fmt::join(config.labels, ", "))));
  print_line("");
  std::vector<Row> rows = rows_of(model.parameters());
  rows.push_back({"parameters in all", "", model.parameter_count()});
  for (const Row& row : rows) print_line("{:<42} {:<22} {:>12}", row.name, row.shapes, with_commas(row.parameters));
}

class Info final : public Command {
  Usage usage() override {
    return {.name = "info",
            .summary = "Describe this processor's kernels, or a model's layers",
            .flags = {{"MODEL", &folder_, kModelHelp}},
            .examples = {"info", "info runs/stories"}};
  }

  void run(const CommonFlags& common) override {
    folder_ ? describe_model(model_files(*folder_).load(), common.json) : describe_machine(common.json);
  }

  std::optional<std::string> folder_;
};

const Registered<Info> kInfo;

}  // namespace
}  // namespace heed::cli
